//! Under `tfwasm test`: holding a list to its declaration.

use serde_json::Value as Json;
use tfwasm_call::http::{Listing, Response};

use super::{Reader, likeness, members::Members, watched};
use crate::{Conversation, Gateway};

const MAX_PAGES: usize = 200;

impl Gateway {
    /// Fails if the list shows the object otherwise than its own read just did.
    pub(super) async fn audit(&self, talk: &mut Conversation, listing: &Listing, own: &Response) -> Result<(), String> {
        let fault = |what: String| {
            format!(
                "the plugin says that its list holds this object whole and as fresh as a read, but {what}. Outside \
                 changes could go unseen, so remove that declaration or correct it"
            )
        };
        let (mut reader, mut members, mut item) = (Reader::new(talk, listing), Members::default(), None);
        for _ in 0..MAX_PAGES {
            let page = reader.read(self, listing).await.map_err(|cause| fault(format!("the list fails: {cause}")))?;
            page.iter().for_each(|item| members.add(item));
            item = page.into_iter().find(|item| likeness::id_at(item, &listing.id_at).as_ref() == Some(&listing.id));
            if item.is_some() || !reader.has_more() {
                break;
            }
        }
        let reply: Json = serde_json::from_slice(&own.body).unwrap_or_default();
        let object = likeness::unwrap(&reply, &listing.id_at, &listing.id).filter(|_| own.failure.is_none());
        match (object, item) {
            (Some((object, _)), Some(item)) => {
                let mut places = likeness::differences(object, &item);
                places.retain(|place| likeness::matters(place, &listing.needs));
                if let Some(place) = members.blind_spot(&item, watched(&talk.call, listing)) {
                    let cause = format!("no item has {place}, so it may not show when that is set");
                    talk.warnings.push(format!("the list spares no read of this object: {cause}"));
                }
                match places.is_empty() {
                    true => Ok(()),
                    false => Err(fault(format!("its item lacks or differs in {}", places.join(", ")))),
                }
            }
            (None, Some(_)) if matches!(own.status, 404 | 410) => Err(fault("it still lists a deleted one".into())),
            // A soft delete looks the same as a wrong id, and neither gives a wrong result.
            (_, None) | (None, _) if own.failure.is_none() => {
                let (place, id) = (&listing.id_at, &listing.id);
                talk.warnings.push(format!("the list spares no read: it or the reply has no {id:?} at {place}"));
                Ok(())
            }
            _ => Ok(()),
        }
    }
}
