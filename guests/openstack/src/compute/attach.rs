//! Volumes on servers.

use tfwasm_sdk::prelude::*;

use super::server::SERVERS;
use crate::{given, volume::VOLUMES};

/// A volume's attachment to a server. Any change replaces it.
#[derive(Model)]
pub struct VolumeAttach {
    /// `<instance_id>/<volume_id>`, which is also the import id.
    #[tf(computed)]
    #[api(skip)]
    id: String,
    /// The region. It defaults to the provider's.
    #[tf(optional, computed)]
    #[api(skip)]
    region: Option<String>,
    /// The server's id.
    #[api(name = "serverId", skip_send)]
    instance_id: String,
    /// The volume's id.
    #[api(name = "volumeId")]
    volume_id: String,
    /// The device, such as `/dev/vdb`. Most hypervisors pick their own, so leave it out if you can.
    #[tf(optional, computed, unreturned)]
    device: Option<String>,
}

impl Resource for VolumeAttach {
    type Key = String;

    fn create(self, cx: &Context) -> Result<Self> {
        let (server, volume) = (&self.instance_id, &self.volume_id);
        let request = SERVERS.request("POST", &[server, "os-volume_attachments"], cx)?;
        let made = Self {
            id: format!("{server}/{volume}"),
            region: Some(SERVERS.region(cx)?),
            ..request.envelope("volumeAttachment").json(&self).fetch()?
        };
        cx.checkpoint(&made);
        if settled_status(volume, cx)? != "in-use" {
            bail!("the attachment failed; `openstack server event list {server}` tells why");
        }
        if given(&self.device).is_some() && made.device != self.device {
            let device = made.device.as_deref().unwrap_or("another device");
            cx.warn_at(Self::DEVICE, format!("The hypervisor chose {device}."));
        }
        Ok(made)
    }

    fn read(id: &str, cx: &Context) -> Result<Option<Self>> {
        let found: Option<Self> = request("GET", id, cx)?.fetch_optional()?;
        let region = Some(SERVERS.region(cx)?);
        Ok(found.map(|found| Self { region, ..found }))
    }

    fn delete(id: &str, cx: &Context) -> Result<()> {
        if request("DELETE", id, cx)?.send_optional()?.is_none() {
            return Ok(());
        }
        let (server, volume) = parts(id)?;
        if settled_status(volume, cx)? == "in-use" {
            bail!("the server {server} did not let go of the volume; unmount it and try again");
        }
        // Nova forgets the attachment after Cinder does, and refuses a new one until then.
        cx.wait_until(|| Ok(Self::read(id, cx)?.is_none()))
    }
}

fn parts(id: &str) -> Result<(&str, &str)> {
    let malformed = || Error::new(format!("the id {id:?} must be <instance_id>/<volume_id>"));
    id.split_once('/').ok_or_else(malformed)
}

fn request<'a>(method: &str, id: &str, cx: &'a Context) -> Result<Request<'a>> {
    let (server, volume) = parts(id)?;
    let request = SERVERS.request(method, &[server, "os-volume_attachments", volume], cx)?;
    Ok(request.reply_at("volumeAttachment"))
}

/// Nova answers before the work is done, and only the volume shows how it ended.
fn settled_status(volume: &str, cx: &Context) -> Result<Json> {
    let moving = ["reserved", "attaching", "detaching"];
    Ok(VOLUMES.wait_while::<Json>(&moving, volume, cx)?["status"].take())
}
