//! A resource with every hook.

use tfwasm_sdk::prelude::*;

#[derive(Model)]
#[tf(version = 1)]
pub struct Widget {
    #[tf(computed)]
    id: String,
    name: String,
    #[tf(default = 1)]
    size: u32,
    #[tf(canonical = unescaped)]
    title: Option<String>,
    note: Option<String>,
    #[tf(write_only)]
    password: Option<String>,
    /// Known while planning.
    #[tf(computed, stable)]
    #[api(skip)]
    label: Option<String>,
}

#[derive(Model)]
pub struct ByName {
    name: String,
}

#[derive(Model)]
pub struct Filter {
    #[tf(default = "", length = ..=5)]
    prefix: String,
}

fn unescaped(title: Option<String>) -> Option<String> {
    title.map(|title| title.replace("&lt;", "<").replace("&gt;", ">"))
}

fn named(name: &str, cx: &Context) -> Result<Widget> {
    let found = cx.get(["widgets"]).fetch::<Vec<Widget>>()?.into_iter().find(|widget| widget.name == name);
    found.map(Widget::labelled).ok_or_else(|| Error::new(format!("no widget is named {name}")))
}

impl Widget {
    fn labelled(self) -> Self {
        Widget { label: Some(format!("{}-{}", self.name, self.size)), ..self }
    }
}

impl Resource for Widget {
    type Key = String;

    fn create(self, cx: &Context) -> Result<Self> {
        cx.remember(&1);
        cx.post(["widgets"]).json(&self).fetch().map(Self::labelled)
    }

    fn read(id: &str, cx: &Context) -> Result<Option<Self>> {
        Ok(cx.get(["widgets", id]).fetch_optional()?.map(Self::labelled))
    }

    fn delete(id: &str, cx: &Context) -> Result<()> {
        cx.delete(["widgets", id]).run_if_exists()
    }
}

impl Update for Widget {
    fn update(self, id: &str, cx: &Context) -> Result<Self> {
        let revision = cx.recall::<Option<u32>>()?.unwrap_or(0);
        cx.remember(&(revision + 1));
        cx.patch(["widgets", id]).header("If-Match", revision).json(&cx.merge_patch()).fetch().map(Self::labelled)
    }
}

impl Validate for Widget {
    fn validate(config: &Partial<Self>, cx: &Context) -> Result<()> {
        if config.get(Self::SIZE)? == Known(13) {
            cx.warn_at(Self::SIZE, "13 is unlucky");
        }
        if let (Known(name), Known(note)) = (config.get(Self::NAME)?, config.get(Self::NOTE)?)
            && Some(name) == note
        {
            bail!(Self::NOTE => "the note only repeats the name");
        }
        Ok(())
    }
}

impl Plan for Widget {
    fn plan(plan: &mut Planned<Self>, cx: &Context) -> Result<()> {
        let (Known(name), Known(size)) = (plan.get(Self::NAME)?, plan.get(Self::SIZE)?) else {
            plan.set_unknown(Self::LABEL);
            return Ok(());
        };
        if size > 50 && size > cx.get(["quota"]).fetch()? {
            bail!(Self::SIZE => "the quota does not allow {size}");
        }
        if plan.prior().is_some_and(|prior| size < prior.size) {
            cx.warn_at(Self::SIZE, "shrinking loses the contents");
            plan.replace(Self::SIZE);
        }
        plan.set(Self::LABEL, format!("{name}-{size}"));
        Ok(())
    }
}

/// Version 0 held the size as text, such as `3 GiB`.
impl Upgrade for Widget {
    fn upgrade(_: u64, mut state: Json) -> Result<Json> {
        let size: u32 = state["size"].as_str().unwrap_or_default().trim_end_matches(" GiB").parse()?;
        state["size"] = size.into();
        Ok(state)
    }
}

impl Move for Widget {
    const FROM: &'static [&'static str] = &["terraform_data"];

    fn convert(_: &str, _: u64, state: Json) -> Result<Json> {
        Ok(json!({"id": state["input"]["value"]}))
    }
}

/// Widgets are imported by name.
impl Import for Widget {
    fn import(name: &str, cx: &Context) -> Result<String> {
        Ok(named(name, cx)?.id)
    }
}

impl DataSource for Widget {
    type Query = ByName;

    fn lookup(query: ByName, cx: &Context) -> Result<Self> {
        named(&query.name, cx)
    }
}

impl List for Widget {
    type Filter = Filter;

    fn list(filter: Filter, cx: &Context) -> Result<impl Iterator<Item = Result<Self>>> {
        let all = cx.get(["widgets"]).fetch::<Vec<Self>>()?.into_iter();
        Ok(all.filter(move |widget| widget.name.starts_with(&filter.prefix)).map(Self::labelled).map(Ok))
    }

    fn display_name(&self) -> Option<String> {
        Some(self.name.clone())
    }
}
