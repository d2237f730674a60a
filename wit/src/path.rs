//! Places inside a value.

use std::fmt;

use crate::{Type, pointer};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Step {
    Attribute(String),
    Key(String),
    Index(usize),
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Path(pub Vec<Step>);

/// Something wrong at one place in a value.
#[derive(Clone, Debug, PartialEq)]
pub struct Problem {
    pub path: Path,
    pub message: String,
}

impl Path {
    pub fn attribute(name: &str) -> Path {
        Path(vec![Step::Attribute(name.to_owned())])
    }

    pub fn with(&self, step: Step) -> Path {
        Path(self.0.iter().cloned().chain([step]).collect())
    }

    /// The path as a JSON Pointer.
    pub fn pointer(&self) -> String {
        let token = |step: &Step| match step {
            Step::Attribute(name) | Step::Key(name) => pointer::token(name),
            Step::Index(index) => format!("/{index}"),
        };
        self.0.iter().map(token).collect()
    }

    /// Follows a JSON Pointer through `ty`. If it leaves the type, the error holds the part before.
    pub fn from_pointer(pointer: &str, mut ty: &Type) -> Result<Path, Path> {
        let mut path = Path::default();
        if !pointer.is_empty() && !pointer.starts_with('/') {
            return Err(path);
        }
        for token in pointer::steps(pointer) {
            let next = match ty {
                Type::Object(attributes) => {
                    attributes.iter().find(|a| a.name == token).map(|a| (Step::Attribute(token), &a.ty))
                }
                Type::Map(element) => Some((Step::Key(token), &**element)),
                _ => token.parse().ok().and_then(|index| Some((Step::Index(index), ty.item(index)?))),
            };
            let Some((step, inner)) = next else { return Err(path) };
            path.0.push(step);
            ty = inner;
        }
        Ok(path)
    }

    /// The part of the path that Terraform can follow: it has no name for an element of a set.
    pub fn addressable(&self, mut ty: &Type) -> Path {
        let mut path = Path::default();
        for step in &self.0 {
            let inner = match (ty, step) {
                (Type::Object(attributes), Step::Attribute(name)) => {
                    attributes.iter().find(|a| a.name == *name).map(|a| &a.ty)
                }
                (Type::Map(element), Step::Key(_)) => Some(&**element),
                (Type::List(_) | Type::Tuple(_), Step::Index(index)) => ty.item(*index),
                _ => None,
            };
            let Some(inner) = inner else { break };
            path.0.push(step.clone());
            ty = inner;
        }
        path
    }
}

impl fmt::Display for Path {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.0.is_empty() {
            return out.write_str("the value");
        }
        for (position, step) in self.0.iter().enumerate() {
            match step {
                Step::Attribute(name) if position == 0 => out.write_str(name)?,
                Step::Attribute(name) => write!(out, ".{name}")?,
                Step::Key(key) => write!(out, "[{key:?}]")?,
                Step::Index(index) => write!(out, "[{index}]")?,
            }
        }
        Ok(())
    }
}

impl Problem {
    pub fn new(path: Path, message: impl Into<String>) -> Self {
        Problem { path, message: message.into() }
    }
}

/// Runs `visit`, then puts the problems that it adds under `step`. Paths so cost nothing when all is
/// well.
pub(crate) fn within<T>(
    problems: &mut Vec<Problem>,
    step: impl Fn() -> Step,
    visit: impl FnOnce(&mut Vec<Problem>) -> T,
) -> T {
    let before = problems.len();
    let result = visit(problems);
    for problem in &mut problems[before..] {
        problem.path.0.insert(0, step());
    }
    result
}

impl fmt::Display for Problem {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{} {}", self.path, self.message)
    }
}
