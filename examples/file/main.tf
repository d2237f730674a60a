terraform {
  required_providers {
    wasm = { source = "tfwasm.local/tfwasm/wasm" }
  }
}

provider "wasm" {
  file {
    sandbox {
      write_dirs = ["out"]
    }
  }
}

resource "wasm_file_text" "note" {
  path    = "out/note.txt"
  content = "Written from a sandbox.\n"
}

data "wasm_file_text" "note" {
  path = wasm_file_text.note.path
}

output "content" {
  value = data.wasm_file_text.note.content
}
