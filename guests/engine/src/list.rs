//! Listing a collection.

use tfwasm_sdk::{http, prelude::*};

use crate::{Engine, Found, Gone, Key, Operation, Paging, fields};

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
                object: object.into(),
                ..Found::default()
            })
        }))
    }

    /// Before a [read](Self::read): lets the list answer it, if that is declared whole. `used` gives
    /// the fields that the caller takes from the object.
    pub fn offer_list<Fields: IntoIterator<Item = String>>(
        &self,
        key: &Key,
        used: impl FnOnce() -> Fields,
    ) -> Result<()> {
        let list = self.api.list.as_ref().filter(|_| self.api.whole_list);
        let (Some(list), Some(id_field), Some(id)) = (list, self.id_field(), self.id_in(key))
        else {
            return Ok(());
        };
        let signs = self.api.gone.iter().map(|sign| match sign {
            Gone::Is(field, _) | Gone::Set(field) | Gone::Empty(field) => field,
        });
        let own = signs.chain(&self.api.outputs).chain([id_field]).cloned();
        let places: Vec<_> = own.chain(used()).map(|at| fields::pointer(&at)).collect();
        let pages = self.items(list, key)?;
        pages.hold_parts(&fields::pointer(id_field), id, &places);
        Ok(())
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
