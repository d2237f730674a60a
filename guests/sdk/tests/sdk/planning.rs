//! The mock plans as the host does.

use tfwasm_sdk::{prelude::*, testing::Mock};

#[derive(Model)]
struct Limits {
    #[tf(default = 1)]
    cpu: u32,
    #[tf(default = 64)]
    memory: u32,
}

#[derive(Model)]
struct Queue {
    #[tf(computed)]
    id: String,
    #[tf(equal = "case")]
    name: String,
    #[tf(canonical = bare)]
    colour: String,
    limits: Limits,
    #[tf(computed)]
    changes: Vec<String>,
}

fn bare(colour: String) -> String {
    colour.replace('#', "")
}

impl Resource for Queue {
    type Key = String;

    fn create(self, _: &Context) -> Result<Self> {
        let id = "7".into();
        Ok(Queue { id, ..self })
    }

    fn read(_: &str, cx: &Context) -> Result<Option<Self>> {
        cx.prior()
    }

    fn delete(_: &str, _: &Context) -> Result<()> {
        Ok(())
    }
}

impl Update for Queue {
    fn update(self, _: &str, cx: &Context) -> Result<Self> {
        let changes = cx.changed_paths().to_vec();
        Ok(Queue { changes, ..self })
    }
}

#[test]
fn an_equal_spelling_is_no_change_and_a_nested_one_has_its_own_path() -> Result<()> {
    let mock = Mock::new();
    let queue: Queue = mock.create(json!({"name": "jobs", "colour": "f00", "limits": {}}))?;
    let config = json!({"name": "JOBS", "colour": "#f00", "limits": {"memory": 128}});
    let queue = mock.update(&queue, config)?;
    assert_eq!(queue.changes, ["/limits/memory"]);
    assert_eq!((&*queue.id, queue.limits.cpu), ("7", 1));
    Ok(())
}
