use tfwasm_sdk::testing::{Mock, check};

use super::*;

#[test]
fn a_file_is_written_watched_and_deleted() -> Result<()> {
    check(&PLUGIN);
    let (mock, folder) = (Mock::new(), tempfile::tempdir()?);
    let file = folder.path().join("new/note.txt");
    let path = file.to_str().unwrap();
    let text: Text = mock.create(json!({"path": path, "content": "one"}))?;

    fs::write(&file, b"edited\xff")?;
    let drifted = mock.read(&text)?.unwrap();
    assert_eq!(drifted.content, "edited\u{fffd}");
    assert!(mock.lookup::<Text>(json!({"path": path})).is_err());

    let content = "\u{feff}two\r\n";
    let text = mock.update(&drifted, json!({"path": path, "content": content}))?;
    assert_eq!(mock.import::<Text>(path)?.unwrap().content, content);
    assert_eq!(fs::read_dir(file.parent().unwrap())?.count(), 1);

    mock.delete(&text)?;
    assert!(mock.read(&text)?.is_none());
    mock.delete(&text)
}

#[test]
fn creating_never_overwrites_other_content() -> Result<()> {
    let (mock, file) = (Mock::new(), tempfile::NamedTempFile::new()?);
    fs::write(&file, "precious")?;
    let config = json!({"path": file.path(), "content": "new"});
    let error = mock.create::<Text>(config).err().unwrap();
    assert!(error.to_string().ends_with("import it or remove it"));
    assert_eq!(fs::read_to_string(&file)?, "precious");
    Ok(())
}

#[cfg(unix)]
#[test]
fn a_private_file_stays_private() -> Result<()> {
    use std::os::unix::fs::PermissionsExt;
    let (mock, file) = (Mock::new(), tempfile::NamedTempFile::new()?);
    let text: Text = mock.create(json!({"path": file.path(), "content": ""}))?;
    mock.update(&text, json!({"path": file.path(), "content": "secret"}))?;
    assert_eq!(fs::metadata(&file)?.permissions().mode() & 0o777, 0o600);
    Ok(())
}
