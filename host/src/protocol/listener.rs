//! Where Terraform connects: a Unix socket in a private folder, or else loopback TCP.

use std::{env, io, net::Ipv4Addr, path::PathBuf, sync::Arc};

use tokio::{net::TcpListener, sync::mpsc};
use tokio_stream::wrappers::UnboundedReceiverStream;

use super::{
    connection::{Connection, Duplex},
    tls::{self, Peer},
};
use tfwasm_call::{Level, Log};

pub enum Listener {
    #[cfg(unix)]
    Unix(tokio::net::UnixListener, PathBuf),
    Tcp(TcpListener, std::net::SocketAddr),
}

impl Listener {
    #[cfg_attr(not(unix), allow(unused_variables))]
    pub async fn bind(log: &Log) -> io::Result<Listener> {
        #[cfg(unix)]
        match Listener::bind_unix() {
            Ok(listener) => return Ok(listener),
            Err(cause) => {
                log.host(Level::Debug, format_args!("listening on TCP, as no Unix socket can be made: {cause}"))
            }
        }
        let port = |name| env::var(name).ok().and_then(|port| port.parse::<u16>().ok());
        let ports = port("PLUGIN_MIN_PORT").zip(port("PLUGIN_MAX_PORT")).map_or(0..=0, |(min, max)| min..=max);
        let addresses: Vec<std::net::SocketAddr> = ports.map(|port| (Ipv4Addr::LOCALHOST, port).into()).collect();
        let listener = TcpListener::bind(&*addresses).await?;
        let address = listener.local_addr()?;
        Ok(Listener::Tcp(listener, address))
    }

    #[cfg(unix)]
    fn bind_unix() -> io::Result<Listener> {
        use std::os::unix::fs::PermissionsExt;
        let parent = env::var_os("PLUGIN_UNIX_SOCKET_DIR")
            .filter(|folder| !folder.is_empty())
            .map_or_else(env::temp_dir, PathBuf::from);
        let folder = tempfile::Builder::new()
            .prefix("tfwasm")
            .permissions(PermissionsExt::from_mode(0o700))
            .tempdir_in(parent)?;
        let path = folder.path().join("socket");
        if path.to_str().is_none_or(|path| path.contains(['|', '\n'])) {
            return Err(io::Error::other("its path would not fit in the handshake"));
        }
        let listener = tokio::net::UnixListener::bind(&path)?;
        let _removed_at_exit = folder.keep();
        Ok(Listener::Unix(listener, path))
    }

    pub fn network(&self) -> &'static str {
        if matches!(self, Listener::Tcp(..)) { "tcp" } else { "unix" }
    }

    pub fn address(&self) -> String {
        match self {
            #[cfg(unix)]
            Listener::Unix(_, path) => path.display().to_string(),
            Listener::Tcp(_, address) => address.to_string(),
        }
    }

    /// Removes what the listener left on disk.
    pub fn remover(&self) -> impl Fn() + Send + Sync + use<> {
        let socket = (self.network() == "unix").then(|| PathBuf::from(self.address()));
        move || {
            if let Some(socket) = &socket {
                let _ = std::fs::remove_file(socket).and_then(|()| socket.parent().map_or(Ok(()), std::fs::remove_dir));
            }
        }
    }

    async fn accept(&self) -> io::Result<(Box<dyn Duplex>, Peer)> {
        match self {
            #[cfg(unix)]
            Listener::Unix(listener, _) => {
                let (stream, _) = listener.accept().await?;
                // From inside a namespace, neither a parent nor a peer outside it has an id.
                let peer = stream.peer_cred().ok().and_then(|peer| rustix::process::Pid::from_raw(peer.pid()?));
                let is_parent = peer.is_some() && peer == rustix::process::getppid();
                Ok((Box::new(stream), if is_parent { Peer::Parent } else { Peer::Unknown }))
            }
            Listener::Tcp(listener, _) => {
                let (stream, _) = listener.accept().await?;
                stream.set_nodelay(true)?;
                Ok((Box::new(stream), Peer::Unknown))
            }
        }
    }

    /// The connections that pass TLS. Each handshake has its own task, so a stranger cannot hold up
    /// Terraform's.
    pub fn connections(self, tls: Option<tls::Server>, log: Log) -> UnboundedReceiverStream<io::Result<Connection>> {
        let (admitted, connections) = mpsc::unbounded_channel();
        let tls = tls.map(Arc::new);
        tokio::spawn(async move {
            loop {
                let (accepted, admitted, tls, log) = (self.accept().await, admitted.clone(), tls.clone(), log.clone());
                tokio::spawn(async move {
                    let secured = match (accepted, tls) {
                        (Ok((stream, peer)), Some(tls)) => tls.accept(stream, peer).await,
                        (plain, _) => plain.map(|(stream, _)| stream).map_err(Into::into),
                    };
                    match secured {
                        Ok(stream) => drop(admitted.send(Ok(stream.into()))),
                        // Terraform itself says only that the plugin did not respond.
                        Err(cause) => log.host(Level::Error, format_args!("refused a connection: {cause}")),
                    }
                });
            }
        });
        UnboundedReceiverStream::new(connections)
    }
}
