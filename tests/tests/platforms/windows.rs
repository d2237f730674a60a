//! Windows' many spellings of a path, in folder grants.

use crate::machine::Machine;
use tfwasm_tests::puppet::step;
use tfwasm_tests::{files_under, json};

const MACHINE: Machine = if cfg!(windows) { Machine::Native } else { Machine::Wine };

const GRANT: &str = "provider \"wasm\" {\n puppet {\n sandbox { write_dirs = [\"OUT\"] }\n}\n}";

#[test]
#[cfg_attr(not(windows), ignore = "needs --platforms")]
fn every_spelling_of_a_granted_file_is_read() {
    let ws = MACHINE.workspace();
    let long = format!("out/{}a.txt", "a-folder-with-a-long-name/".repeat(11));
    ws.plugin("puppet").write("out/sub/a.txt", "a").write(&long, "a");
    let full = MACHINE.own_path(&ws.dir()) + r"\out\sub\a.txt";
    let spellings = [
        ("backslashes", r"out\sub\..\sub\a.txt".to_owned()),
        ("case", "Out/SUB/A.txt".into()),
        ("drive", full.clone()),
        ("drive_in_lower_case", full.to_lowercase().replace('\\', "/")),
        ("no_drive", full[2..].into()),
        ("verbatim", format!(r"\\?\{full}")),
        ("long", long),
    ];
    let cases = ws.cases(GRANT, spellings.iter().map(|(case, path)| (*case, step("read", &**path))).collect());
    spellings.iter().for_each(|(case, _)| assert_eq!(cases.result(case), "a"));
}

#[test]
#[cfg_attr(not(windows), ignore = "needs --platforms")]
fn no_spelling_leads_out_of_a_granted_folder() {
    let ws = MACHINE.workspace();
    ws.plugin("puppet").write("out/sub/a.txt", "a").write("data/key", "private");
    let root = MACHINE.own_path(&ws.dir());
    let drive = &root[..2];
    let mut table = vec![
        ("backslashes", "read", r"out\..\data\key".to_owned(), r#"read_dirs = ["data"]"#),
        ("verbatim", "read", format!(r"\\?\{root}\out/../data/key"), r#"read_dirs = ["data"]"#),
        ("stream", "write", "out/sub/a.txt:hidden".into(), "names a stream"),
        ("device", "write", "out/nul.txt".into(), "names a device"),
        ("device_path", "read", format!(r"\\.\{root}\data\key"), "names a device"),
        ("last_dot", "write", "out/b.txt.".into(), "loses its last dot"),
        ("drive_alone", "read", format!("{drive}data/key"), "a drive's current folder"),
        // These skip the host's check of the path.
        ("wasi_backslashes", "open", r"sub\..\..\data\key".into(), "not-permitted"),
        ("wasi_drive", "open", format!(r"{root}\data\key"), "not-permitted"),
        ("wasi_verbatim", "open", format!(r"\\?\{root}\data\key"), "not-permitted"),
        ("wasi_inner_drive", "open", format!("sub/{drive}main.tf"), "main.tf: "),
        ("wasi_stream", "create", "sub/a.txt:hidden".into(), "a.txt:hidden: "),
        ("wasi_device", "create", "NUL".into(), "NUL: "),
    ];
    // Wine's shares are folders in its prefix, so this asks no server even if the check is broken.
    if MACHINE == Machine::Wine {
        table.push(("share", "read", r"\\localhost\share\key".into(), "no granted folder is on its network share"));
        table.push(("drive_share", "read", r"\\localhost\Z$\key".into(), "a whole drive"));
    }
    let cases = ws.cases(GRANT, table.iter().map(|(case, verb, path, _)| (*case, step(verb, &**path))).collect());
    table.iter().for_each(|(case, _, _, phrase)| _ = cases.failed(case, &[phrase]));
    assert_eq!(files_under(&ws.path("out")), [ws.path("out/sub/a.txt")]);
}

#[test]
#[cfg_attr(not(windows), ignore = "needs --platforms")]
fn no_spelling_grants_a_folder_that_controls_the_run() {
    let ws = MACHINE.workspace();
    let root = MACHINE.own_path(&ws.dir());
    let long = format!("plugins/{}", "a-folder-with-a-long-name/".repeat(11));
    ws.plugin("puppet").write(format!("{long}a.txt"), "a").env("TF_PLUGIN_CACHE_DIR", "../not-made-yet");
    let table = [
        ("case", root.to_uppercase(), "contains the root module"),
        ("verbatim", format!(r"\\?\{root}"), "contains the root module"),
        ("drive", root[..3].into(), "contains the root module"),
        ("plugins", "PLUGINS/new".into(), "lies within a plugins folder"),
        ("long", long, "lies within a plugins folder"),
        ("missing", "../NOT-MADE-YET".into(), "contains Terraform's provider cache"),
        ("last_dot", ".git./hooks".into(), "loses its last dot"),
        ("stream", ".git::$INDEX_ALLOCATION".into(), "names a stream"),
    ];
    let granting = |dir: &str| format!("sandbox {{ write_dirs = {} }}", json!([dir]));
    let cases: Vec<_> = table.iter().map(|(case, dir, _)| (*case, granting(dir), step("date", ""))).collect();
    let errors = ws.cases_apart(&cases).outcome.errors();
    for (case, _, reason) in table {
        let is_its = |error: &String| error.contains(&format!("].{case},")) && error.contains(reason);
        assert!(errors.iter().any(is_its), "{case}: {errors:#?}");
    }
}
