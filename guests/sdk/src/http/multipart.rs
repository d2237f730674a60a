//! `multipart/form-data` bodies.

/// The parts of a form; see [`Request::multipart`](super::Request::multipart).
#[derive(Default)]
#[must_use]
pub struct Multipart {
    /// Each with its headers.
    parts: Vec<Vec<u8>>,
}

/// Keeps text within one quoted header value, as browsers do.
fn quote(text: &str) -> String {
    let text = text.replace('"', "%22").replace('\\', "%5C");
    text.replace('\r', "%0D").replace('\n', "%0A")
}

impl Multipart {
    /// A form with no parts.
    pub fn new() -> Self {
        Multipart::default()
    }

    /// Adds a text field.
    pub fn text(self, name: &str, value: &str) -> Self {
        self.part(name, "", value.as_bytes())
    }

    /// Adds a file.
    pub fn file(self, name: &str, file_name: &str, content_type: &str, bytes: &[u8]) -> Self {
        let (file_name, content_type) = (quote(file_name), quote(content_type));
        let more = format!("; filename=\"{file_name}\"\r\nContent-Type: {content_type}");
        self.part(name, &more, bytes)
    }

    fn part(mut self, name: &str, more: &str, bytes: &[u8]) -> Self {
        let name = quote(name);
        let head = format!("Content-Disposition: form-data; name=\"{name}\"{more}\r\n\r\n");
        self.parts.push([head.as_bytes(), bytes].concat());
        self
    }

    /// The content type and the body. The boundary is not random, so that recordings replay.
    pub(super) fn finish(self) -> (String, Vec<u8>) {
        let occurs = |boundary: &str| {
            let holds = |part: &Vec<u8>| {
                part.windows(boundary.len())
                    .any(|w| w == boundary.as_bytes())
            };
            self.parts.iter().any(holds)
        };
        let mut boundaries = (0u32..).map(|attempt| format!("tfwasm-boundary-{attempt}"));
        let boundary = boundaries.find(|boundary| !occurs(boundary));
        let boundary = boundary.expect("no body holds every number");
        let mut body = Vec::new();
        for part in &self.parts {
            body.extend_from_slice(format!("--{boundary}\r\n").as_bytes());
            body.extend_from_slice(part);
            body.extend_from_slice(b"\r\n");
        }
        body.extend_from_slice(format!("--{boundary}--\r\n").as_bytes());
        (format!("multipart/form-data; boundary={boundary}"), body)
    }
}
