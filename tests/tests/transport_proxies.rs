//! The proxy variables mean what they mean to Terraform.

use std::io::{self, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::mpsc::{self, Receiver};
use std::thread;
use tfwasm_tests::puppet::send;
use tfwasm_tests::{Api, Core, Reply, Workspace};

fn endpoint(url: &str) -> String {
    format!("endpoint = \"{url}\"\n http {{ max_retries = 0 }}")
}

#[test]
fn a_host_that_no_proxy_lists_never_meets_the_proxy() {
    // As the proxy, this server answers for any name, and none is looked up.
    let proxy = Api::start(|_| Reply::text(200, "proxied"));
    let [listed, other] = [(); 2].map(|()| Api::start(|_| Reply::text(200, "direct")));
    let by_name = |api: &Api| format!("http://localhost:{}", api.port());
    let ws = Workspace::new(Core::Terraform);
    let exempt = format!("*.corp.test, LOCALHOST:{0},127.0.0.1:{0}", listed.port());
    ws.envs([("HTTP_PROXY", ""), ("http_proxy", &format!("127.0.0.1:{}", proxy.port()))]);
    ws.envs([("NO_PROXY", ""), ("no_proxy", &exempt), ("PUPPET_TOKEN", "the-token")]);
    let table = [
        ("name", by_name(&listed), "direct"),
        ("address", listed.url(), "direct"),
        ("name_at_other_port", by_name(&other), "proxied"),
        ("address_at_other_port", other.url(), "proxied"),
        ("parent", "http://corp.test".into(), "proxied"),
    ];
    let cases = table.clone().map(|(name, url, _)| (name, endpoint(&url), send("GET a")));
    let cases = ws.plugin("puppet").cases_apart(&cases);
    for (name, _, route) in table {
        assert_eq!(cases.result(name)["body"], route, "{name}");
    }
    assert_eq!(proxy.log().len(), 3);

    let cases = ws.env("HTTP_PROXY", "ftp://al:hunter2@127.0.0.1").cases_apart(&[
        ("exempt", endpoint(&listed.url()), send("GET a")),
        ("unusable", endpoint(&other.url()), send("GET a")),
    ]);
    assert_eq!(cases.result("exempt")["body"], "direct");
    cases.failed("unusable", &["HTTP_PROXY must be host:port, or a URL"]);
    cases.outcome.lacks("hunter2");
    assert_eq!(other.log(), [""; 0]);
}

fn take(client: &mut TcpStream, count: usize) -> Vec<u8> {
    let mut bytes = vec![0; count];
    client.read_exact(&mut bytes).unwrap();
    bytes
}

/// A field after its length.
fn field(client: &mut TcpStream) -> String {
    let length = take(client, 1)[0];
    String::from_utf8(take(client, length.into())).unwrap()
}

/// A SOCKS 5 proxy with a login, which leads every name to one port. It tells of each `user:password@name`.
fn socks_proxy(upstream: u16) -> (u16, Receiver<String>) {
    let (listener, (tell, told)) = (TcpListener::bind("127.0.0.1:0").unwrap(), mpsc::channel());
    let port = listener.local_addr().unwrap().port();
    thread::spawn(move || {
        for mut client in listener.incoming().flatten() {
            assert_eq!(take(&mut client, 1), [5]);
            assert!(field(&mut client).contains('\x02'), "it offers a password");
            client.write_all(&[5, 2]).unwrap();
            assert_eq!(take(&mut client, 1), [1]);
            let (user, password) = (field(&mut client), field(&mut client));
            client.write_all(&[1, 0]).unwrap();
            assert_eq!(take(&mut client, 4), [5, 1, 0, 3], "it asks to be connected to a name");
            tell.send(format!("{user}:{password}@{}", field(&mut client))).unwrap();
            take(&mut client, 2);
            client.write_all(&[5, 0, 0, 1, 0, 0, 0, 0, 0, 0]).unwrap();
            let server = TcpStream::connect(("127.0.0.1", upstream)).unwrap();
            for (mut from, mut to) in [(client.try_clone().unwrap(), server.try_clone().unwrap()), (server, client)] {
                thread::spawn(move || io::copy(&mut from, &mut to));
            }
        }
    });
    (port, told)
}

#[test]
fn a_socks_proxy_gets_the_login_and_resolves_the_name() {
    let api = Api::builder().tls().start(|_| Reply::text(200, "reached"));
    let (port, told) = socks_proxy(api.port());
    let ws = Workspace::new(Core::Terraform);
    ws.write("ca.pem", api.authority().pem()).env("HTTPS_PROXY", format!("socks5://al:hunter%402@127.0.0.1:{port}"));
    let block = format!("endpoint = \"https://localhost:{}\"\n http {{ ca_cert = file(\"ca.pem\") }}", api.port());
    let cases = ws.plugin("puppet").cases_apart(&[("socks", block, send("GET a"))]);
    assert_eq!(cases.result("socks")["body"], "reached");
    assert_eq!(told.try_iter().collect::<Vec<_>>(), ["al:hunter@2@localhost"]);
}
