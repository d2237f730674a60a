//! Cinder: volumes.

use std::collections::BTreeSet;

use tfwasm_sdk::prelude::*;

use crate::{Collection, Service, Strings};

pub const VOLUMES: Collection = Collection::new(Service::VOLUME, "volumes", "volume")
    .busy_while(&["creating", "downloading", "extending", "retyping"]);

/// Cinder shows these among the metadata of an attached volume.
const CINDERS_KEYS: [&str; 2] = ["attached_mode", "readonly"];

/// A block storage volume.
#[derive(Model)]
pub struct Volume {
    /// The volume's id, and its import id.
    #[tf(computed)]
    id: String,
    /// The region. It defaults to the provider's.
    #[tf(optional, computed, stable, replace)]
    #[api(skip_send)]
    region: Option<String>,
    /// The size in GiB. It grows in place, also while attached, and cannot shrink.
    #[tf(range = 1..)]
    size: u32,
    /// The volume's name.
    #[tf(optional, equal = "trim")]
    name: String,
    /// What the volume is for.
    #[tf(optional, equal = "trim")]
    description: String,
    /// All of the volume's metadata, other than Cinder's own `attached_mode` and `readonly`. Left
    /// out, it is not managed.
    #[tf(optional, computed, stable)]
    metadata: Option<Strings>,
    /// The name of the volume type. It defaults to the cloud's default type. A change retypes the
    /// volume in place, and moves its data if need be.
    #[tf(optional, computed, stable)]
    volume_type: Option<String>,
    /// The availability zone. It defaults to the cloud's default zone.
    #[tf(optional, computed, stable, replace)]
    availability_zone: Option<String>,
    /// The id of an image to fill the volume from.
    #[tf(replace, unreturned)]
    #[api(send = "imageRef", skip_receive)]
    image_id: Option<String>,
    /// The id of a snapshot to fill the volume from.
    #[tf(replace)]
    snapshot_id: Option<String>,
    /// The id of a volume to copy.
    #[tf(replace)]
    #[api(name = "source_volid")]
    source_vol_id: Option<String>,
    /// Where the volume is attached.
    #[tf(computed)]
    #[api(name = "attachments")]
    attachment: BTreeSet<Attachment>,
}

#[derive(Model, PartialEq, Eq, PartialOrd, Ord)]
struct Attachment {
    /// The volume's id.
    id: Option<String>,
    /// The server's id.
    #[api(name = "server_id")]
    instance_id: Option<String>,
    /// The device on the server.
    device: Option<String>,
}

impl Volume {
    fn without_cinders_keys(mut self) -> Self {
        let metadata = self.metadata.get_or_insert_default();
        metadata.retain(|key, _| !CINDERS_KEYS.contains(&key.as_str()));
        self
    }

    /// Waits out a resize of the servers that the volume is on, and holds one off. Returns whether
    /// there are any.
    fn hold_servers(cx: &Context) -> Result<bool> {
        let attachments = cx
            .prior()?
            .map_or(BTreeSet::new(), |it: Self| it.attachment);
        for server in attachments.iter().filter_map(|it| it.instance_id.as_ref()) {
            cx.lock(server)?;
        }
        Ok(!attachments.is_empty())
    }

    fn retype(&self, id: &str, cx: &Context) -> Result<Self> {
        Self::hold_servers(cx)?;
        let body = json!({"new_type": self.volume_type, "migration_policy": "on-demand"});
        let request = VOLUMES.request("POST", &[id, "action"], cx)?;
        request.envelope("os-retype").json(&body).run()?;
        // Cinder answers before it has found a backend, and a failure only restores the status.
        let volume: Self = VOLUMES.wait(id, cx)?;
        if volume.volume_type == cx.prior::<Self>()?.and_then(|prior| prior.volume_type) {
            bail!(Self::VOLUME_TYPE => "the volume kept its type; `cinder message-list` tells why");
        }
        Ok(volume)
    }

    fn grow(&self, id: &str, cx: &Context) -> Result<Self> {
        // An attached volume needs this version, which older clouds refuse.
        let version = Self::hold_servers(cx)?.then_some("volume 3.42");
        let request = VOLUMES.request("POST", &[id, "action"], cx)?;
        let request = request.header("OpenStack-API-Version", version);
        let body = json!({"os-extend": {"new_size": self.size}});
        request.json(&body).run()?;
        VOLUMES.wait(id, cx)
    }
}

impl Resource for Volume {
    type Key = String;

    fn create(self, cx: &Context) -> Result<Self> {
        VOLUMES.create(&self, cx).map(Self::without_cinders_keys)
    }

    fn read(id: &str, cx: &Context) -> Result<Option<Self>> {
        Ok(VOLUMES.read(id, cx)?.map(Self::without_cinders_keys))
    }

    fn delete(id: &str, cx: &Context) -> Result<()> {
        VOLUMES.delete(id, cx)
    }
}

impl Update for Volume {
    fn update(self, id: &str, cx: &Context) -> Result<Self> {
        if cx.changed(Self::NAME) || cx.changed(Self::DESCRIPTION) || cx.changed(Self::METADATA) {
            let mut body = json!({"name": self.name, "description": self.description});
            if cx.changed(Self::METADATA) {
                body["metadata"] = self.metadata.to_api();
            }
            let request = VOLUMES.request("PUT", &[id], cx)?;
            request.envelope("volume").json(&body).run()?;
        }
        let mut latest = None;
        if cx.changed(Self::VOLUME_TYPE) {
            latest = Some(self.retype(id, cx)?);
        }
        if cx.changed(Self::SIZE) {
            latest = Some(self.grow(id, cx)?);
        }
        let volume = latest.map_or_else(|| VOLUMES.get(id, cx), Ok)?;
        Ok(volume.without_cinders_keys())
    }
}

impl Validate for Volume {
    fn validate(config: &Partial<Self>, _: &Context) -> Result<()> {
        let is_set = |key: &&str| config.json()["metadata"].get(key).is_some();
        match CINDERS_KEYS.into_iter().find(is_set) {
            Some(key) => {
                bail!(Self::METADATA => "Cinder keeps the key {key:?} for itself; remove it")
            }
            None => Ok(()),
        }
    }
}

impl Plan for Volume {
    fn plan(plan: &mut Planned<Self>, _: &Context) -> Result<()> {
        if let (Some(Volume { size: now, .. }), Known(size)) = (plan.prior(), plan.get(Self::SIZE)?)
            && size < *now
        {
            bail!(Self::SIZE =>
                "a volume cannot shrink from {now} to {size} GiB. Set size to {now} or more, or \
                 `terraform taint` the volume to replace it with an empty one"
            );
        }
        Ok(())
    }
}
