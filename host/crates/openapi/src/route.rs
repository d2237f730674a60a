//! A path with parameters, such as `/repos/{owner}/{repo}/labels/{id}`.

use std::fmt;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Route {
    /// Between the slashes. With a trailing slash, the last is empty.
    segments: Vec<String>,
    /// Documents write `#NAME` to list one path several times, with different schemas.
    pub fragment: Option<String>,
}

/// Rewrites each `{name}` in `text`.
fn rename(text: &str, mut new: impl FnMut(&str) -> String) -> String {
    let (mut out, mut rest) = (String::new(), text);
    while let Some((before, (name, after))) = rest.split_once('{').and_then(|(a, b)| Some((a, b.split_once('}')?))) {
        out += &format!("{before}{{{}}}", new(name));
        rest = after;
    }
    out + rest
}

/// The `{names}` in a text.
pub fn parameters_in(text: &str) -> Vec<String> {
    text.split('{').skip(1).filter_map(|rest| Some(rest.split_once('}')?.0.to_owned())).collect()
}

impl Route {
    pub fn new(text: &str) -> Route {
        let (path, fragment) = text.split_once('#').map_or((text, None), |(path, name)| (path, Some(name.into())));
        Route { segments: path.strip_prefix('/').unwrap_or(path).split('/').map(str::to_owned).collect(), fragment }
    }

    fn filled(&self) -> &[String] {
        self.segments.strip_suffix(&[String::new()]).unwrap_or(&self.segments)
    }

    /// The same for two routes that differ only in the names of their parameters, or in a last slash.
    pub fn outline(&self) -> String {
        let path = rename(&self.filled().join("/"), |_| String::new());
        format!("{path}#{}", self.fragment.as_deref().unwrap_or_default())
    }

    pub fn parameters(&self) -> Vec<String> {
        parameters_in(&self.segments.join("/"))
    }

    pub fn ends_in_parameter(&self) -> bool {
        self.filled().last().is_some_and(|last| last.contains('{'))
    }

    pub fn parent(&self) -> Option<Route> {
        Some(Route { segments: self.filled().split_last()?.1.to_vec(), fragment: self.fragment.clone() })
    }

    pub fn child(&self, segment: &str) -> Route {
        Route { segments: [self.filled(), &[segment.to_owned()]].concat(), fragment: self.fragment.clone() }
    }

    /// The routes that are left as parameters are taken off its end, longest first.
    pub fn collections(&self) -> impl Iterator<Item = Route> + use<> {
        let up = |route: &Route| route.parent().filter(|_| route.ends_in_parameter());
        std::iter::successors(up(self), up)
    }

    /// For each parameter, the route that ends with it.
    pub fn prefixes(&self) -> Vec<Route> {
        let prefix = |end: usize| Route { segments: self.segments[..=end].to_vec(), fragment: None };
        let ends = self.segments.iter().enumerate();
        ends.flat_map(|(end, segment)| vec![prefix(end); parameters_in(segment).len()]).collect()
    }

    /// The segments that hold no parameter.
    pub fn words(&self) -> impl DoubleEndedIterator<Item = &str> {
        self.filled().iter().map(|segment| &**segment).filter(|segment| !segment.contains('{'))
    }

    /// The path to request, with `names` for its parameters in turn.
    pub fn template(&self, names: &[String]) -> String {
        let mut names = names.iter();
        rename(&format!("/{}", self.segments.join("/")), |own| names.next().map_or(own, |name| name).to_owned())
    }
}

impl fmt::Display for Route {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "/{}", self.segments.join("/"))?;
        self.fragment.iter().try_for_each(|fragment| write!(out, "#{fragment}"))
    }
}
