use tfwasm_sdk::Json;

pub fn is_web_page(content_type: Option<&str>, body: &[u8]) -> bool {
    content_type.is_some_and(|kind| kind.contains("html")) && body.trim_ascii().starts_with(b"<")
}

pub fn is_refusal(json: &Json) -> bool {
    json["ok"] == false || json["success"] == false || crate::fields::is_set(&json["error"])
}

pub fn quote(body: &[u8]) -> String {
    String::from_utf8_lossy(body).chars().take(500).collect()
}

pub fn same_form(one: &Json, other: &Json) -> bool {
    one.to_string().eq_ignore_ascii_case(&other.to_string())
}
