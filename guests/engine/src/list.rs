//! Listing a collection.

use tfwasm_sdk::{http, prelude::*};

use crate::{Engine, Found, Key, Operation, Paging};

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

    fn items(&self, operation: &Operation, key: &Key) -> Result<http::Pages<'a, Json>> {
        let mut request = self.request(operation, key)?;
        let paging = match &self.api.paging {
            None | Some(Paging::Link) => http::Paging::Link,
            Some(Paging::Url(field)) => http::Paging::Url(field),
            Some(Paging::Number(parameter)) => http::Paging::Number(parameter),
            Some(Paging::Cursor { at, parameter }) => http::Paging::Cursor { at, parameter },
            Some(Paging::Offset(parameter)) => {
                request = request.query(parameter, 0);
                http::Paging::Offset(parameter)
            }
        };
        Ok(request.reply_at(&operation.response_envelope).pages(paging))
    }
}
