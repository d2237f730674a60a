//! Calling a plugin's function.

use tfwasm_call::{Brief, Plugin, Purpose, guest::Error};
use tfwasm_model::{Function, Undeclared, Value, with_defaults};

use crate::invocation::{invalid_result, parse_result};

/// An error comes with the position of the argument that it blames, if any.
pub async fn call_function(
    plugin: &dyn Plugin,
    function: &Function,
    arguments: &[Value],
) -> Result<Value, (String, Option<usize>)> {
    let mut texts = Vec::new();
    for (position, argument) in arguments.iter().enumerate() {
        let parameter =
            function.parameter(position).ok_or_else(|| ("there are too many arguments".to_owned(), None))?;
        if let Some(problem) = tfwasm_model::validate(argument, &parameter.ty).first() {
            return Err((problem.to_string(), Some(position)));
        }
        plugin.secrets().conceal_sensitive(argument, &parameter.ty);
        texts.push(with_defaults(argument, &parameter.ty).to_json(&parameter.ty));
    }
    let label = format!("{} {}", plugin.manifest().name, function.name);
    let mut guest = plugin.guest(Brief::new(label, Purpose::Pure)).map_err(|fault| (fault.to_string(), None))?;
    let text = guest.call_function(&function.name, &texts).await.map_err(|Error { message, path }| {
        let position = path.and_then(|pointer| pointer.split('/').nth(1)?.parse().ok());
        (message, position.filter(|position| *position < arguments.len()))
    })?;
    let result = parse_result(&text).and_then(|json| Value::from_json(&json, &function.returns, Undeclared::Refuse));
    result.map_err(|problem| (invalid_result(plugin, &[problem]), None))
}
