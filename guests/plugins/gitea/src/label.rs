use tfwasm_sdk::prelude::*;

use crate::repository::Repository;

/// A label for a repository's issues and pull requests. Import it as `OWNER/REPOSITORY/NAME`.
#[derive(Model)]
pub struct Label {
    /// The `id` of the repository.
    #[tf(key, replace)]
    #[api(skip)]
    repository_id: u64,
    /// Gitea's number for the label.
    #[tf(computed, key)]
    id: u64,
    /// The text on the label. What comes before a `/` is its scope.
    #[tf(length = 1..)]
    name: String,
    /// Three or six hexadecimal digits, with or without `#`.
    #[tf(pattern = "^#?([0-9A-Fa-f]{3}){1,2}$", canonical = six_digits)]
    color: String,
    /// When to use the label.
    #[tf(optional)]
    description: String,
    /// Whether it rules out the other exclusive labels of its scope.
    #[tf(default = false)]
    exclusive: bool,
}

/// A colour as Gitea stores it: `#F00` is `ff0000`.
fn six_digits(color: String) -> String {
    let digits = color.trim_start_matches('#').to_ascii_lowercase();
    match digits.len() {
        3 => digits.chars().flat_map(|digit| [digit, digit]).collect(),
        _ => digits,
    }
}

impl Resource for Label {
    type Key = (u64, u64);

    fn create(self, cx: &Context) -> Result<Self> {
        let repository = Repository::require(self.repository_id, cx)?;
        repository.post(["labels"]).json(&self).fetch()
    }

    fn read(&(repository_id, id): &(u64, u64), cx: &Context) -> Result<Option<Self>> {
        let Some(repository) = Repository::find(repository_id, cx)? else {
            return Ok(None);
        };
        let labels = repository.get(["labels"]).query("limit", 50);
        labels.pages(Paging::Number("page")).hold("id", id);
        repository.get(path!["labels", id]).fetch_optional()
    }

    fn delete(&(repository_id, id): &(u64, u64), cx: &Context) -> Result<()> {
        match Repository::find(repository_id, cx)? {
            Some(repository) => repository.delete(path!["labels", id]).run_if_exists(),
            None => Ok(()),
        }
    }
}

impl Update for Label {
    fn update(self, &(repository_id, id): &(u64, u64), cx: &Context) -> Result<Self> {
        let repository = Repository::require(repository_id, cx)?;
        repository.patch(path!["labels", id]).json(&self).fetch()
    }
}

impl Import for Label {
    fn import(id: &str, cx: &Context) -> Result<(u64, u64)> {
        let (repository_id, name) = Repository::split_import(id, "NAME", cx)?;
        let request = Repository::require(repository_id, cx)?.get(["labels"]);
        let mut labels: Vec<Self> = request
            .query("limit", 50)
            .pages(Paging::Number("page"))
            .all()?;
        labels.retain(|label| label.name == name);
        match &labels[..] {
            [label] => Ok((repository_id, label.id)),
            [] => bail!("the repository has no label named {name:?}"),
            _ => bail!("the repository has several labels named {name:?}; rename the others"),
        }
    }
}
