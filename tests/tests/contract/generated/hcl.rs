//! A generated configuration as HCL.

use tfwasm_model::{Attribute, Type, Value};

/// A resource whose output is 0, but not known until this round is applied.
pub fn gate(round: usize) -> String {
    format!("resource \"terraform_data\" \"gate\" {{\ninput = 0\ntriggers_replace = {round}\n}}\n")
}

fn behind_gate(expression: &str) -> String {
    format!("[{expression}][terraform_data.gate.output]")
}

/// The inside of a block. What is unknown in `hidden` is written so that it depends on the gate.
pub fn body(attributes: &[Attribute], config: &Value, hidden: &Value) -> String {
    let line = |(index, a): (usize, &Attribute)| {
        let (name, config, hidden) = (&a.name, config.at(index), hidden.at(index));
        let inner = a.ty.nested().unwrap_or_default();
        let block = |label: &str, config, hidden| format!("{name} {label} {{\n{}}}\n", body(inner, config, hidden));
        match (a.block, config) {
            (_, Value::Null) if hidden.is_null() => String::new(),
            (None, _) => format!("{name} = {}\n", expression(&a.ty, config, hidden)),
            (_, Value::List(blocks)) if hidden.is_unknown() => {
                let dynamic = |block| {
                    format!(
                        "dynamic \"{name}\" {{\nfor_each = {}\ncontent {{\n{}}}\n}}\n",
                        behind_gate("[0]"),
                        body(inner, block, block)
                    )
                };
                blocks.iter().map(dynamic).collect()
            }
            (_, Value::List(blocks)) => {
                blocks.iter().zip(hidden.items()).map(|(config, hidden)| block("", config, hidden)).collect()
            }
            (_, Value::Map(blocks)) => {
                blocks.iter().map(|(key, config)| block(key, config, hidden.entry(key))).collect()
            }
            _ if *config == Value::absent(a) && config == hidden => String::new(),
            _ => block("", config, hidden),
        }
    };
    attributes.iter().enumerate().map(line).collect()
}

fn expression(ty: &Type, config: &Value, hidden: &Value) -> String {
    match (ty, config) {
        _ if hidden.is_unknown() => behind_gate(&expression(ty, config, config)),
        (Type::Object(attributes), Value::Object(_)) => format!("{{\n{}}}", body(attributes, config, hidden)),
        (Type::Map(element), Value::Map(entries)) => {
            let entry =
                |(key, item): (&String, _)| format!("{key} = {}\n", expression(element, item, hidden.entry(key)));
            format!("{{\n{}}}", entries.iter().map(entry).collect::<String>())
        }
        (_, Value::List(items)) => {
            let item = |(index, item)| expression(ty.item(index).unwrap(), item, hidden.at(index)) + ", ";
            format!("[{}]", items.iter().enumerate().map(item).collect::<String>())
        }
        _ => config.to_json(ty),
    }
}
