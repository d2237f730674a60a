//! Listing a collection.

use tfwasm_sdk::{http, prelude::*};

use crate::{Engine, Found, Key, Operation, Paging};

type Items<'a> = Box<dyn Iterator<Item = Result<Json>> + 'a>;

impl<'a> Engine<'a> {
    /// The objects of the collection that `key` leads to, a page at a time as they are taken.
    pub fn list(&self, key: &Key) -> Result<impl Iterator<Item = Result<Found>> + use<'_, 'a>> {
        let Some(operation) = &self.api.list else {
            bail!("these objects cannot be listed");
        };
        let items = self.items(operation, key)?;
        let present = items.filter(|item| !item.as_ref().is_ok_and(|item| self.is_gone(item)));
        let key = key.clone();
        Ok(present.map(move |object| {
            let object = object?;
            Ok(Found {
                key: self.completed(&key, &object),
                object,
                ..Found::default()
            })
        }))
    }

    fn items<'e>(&'e self, operation: &'e Operation, key: &Key) -> Result<Items<'e>> {
        let paging = match &self.api.paging {
            None | Some(Paging::Link) => http::Paging::Link,
            Some(Paging::Url(field)) => http::Paging::Url(field),
            Some(Paging::Number(parameter)) => http::Paging::Number(parameter),
            Some(Paging::Cursor { at, parameter }) => http::Paging::Cursor { at, parameter },
            Some(Paging::Offset(parameter)) => {
                return Ok(self.by_offset(operation, key.clone(), parameter));
            }
        };
        let request = self.request(operation, key)?;
        Ok(Box::new(
            request.reply_at(&operation.response_envelope).pages(paging),
        ))
    }

    fn by_offset<'e>(
        &'e self,
        operation: &'e Operation,
        key: Key,
        parameter: &'e str,
    ) -> Items<'e> {
        let (mut offset, mut last, mut has_failed) = (0, Vec::new(), false);
        let mut next_page = move || {
            let request = self.request(operation, &key)?.query(parameter, offset);
            let page = request
                .reply_at(&operation.response_envelope)
                .fetch::<Option<Vec<Json>>>()?
                .unwrap_or_default();
            if !page.is_empty() && page == last {
                bail!("the API gave the same page twice, so it ignores the parameter {parameter}");
            }
            offset += page.len();
            last = page.clone();
            Ok(page)
        };
        let pages = std::iter::from_fn(move || {
            let page: Vec<_> = match (!has_failed).then(&mut next_page)? {
                Ok(items) => items.into_iter().map(Ok).collect(),
                Err(error) => vec![Err(error)],
            };
            has_failed = page.first()?.is_err();
            Some(page)
        });
        Box::new(pages.fuse().flatten())
    }
}
