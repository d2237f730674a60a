//! A real MinIO with no buckets. It checks AWS signatures.

use super::{Daemon, Port};
use crate::{Call, artifacts, http, tools};
use std::process::Command;

pub struct Minio {
    pub url: String,
    pub daemon: Daemon,
    _port: Port,
}

impl Minio {
    pub const KEY_ID: &str = "loopback";
    pub const SECRET: &str = "Zebra/loopback+only";
    pub const REGION: &str = "eu-north-1";

    pub fn start() -> Self {
        let (program, port) = (artifacts::tool(tools::MINIO), Port::reserve());
        let daemon = Daemon::start(|_| {
            let mut command = Command::new(program);
            command.args(["server", "data", "--quiet", "--address", &format!("127.0.0.1:{port}")]);
            command.envs([("MINIO_ROOT_USER", Self::KEY_ID), ("MINIO_ROOT_PASSWORD", Self::SECRET)]);
            command.envs([("MINIO_SITE_REGION", Self::REGION), ("MINIO_BROWSER", "off"), ("MINIO_UPDATE", "off")]);
            command
        });
        let url = port.url();
        let health = || http("GET", format!("{url}/minio/health/cluster")).try_call();
        let daemon = daemon.wait_until(|_| health().is_ok_and(|response| response.status == 200));
        Self { url, daemon, _port: port }
    }
}
