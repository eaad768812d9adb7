//! Turns each page of the manual into a function, for `tests/manual.rs`.
//!
//! Doctests would need hidden lines, which show wherever the pages are read as Markdown. Here the Rust blocks of a page
//! follow each other in one function, as they do for a reader. A block with its own `main` stands alone, and one that
//! is marked `no_run` is only compiled.

use std::error::Error;
use std::path::{Path, PathBuf};
use std::{env, fs};

use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag};

fn main() -> Result<(), Box<dyn Error>> {
    let mut pages = vec![PathBuf::from("../../README.md")];
    println!("cargo::rerun-if-changed=../../README.md");
    println!("cargo::rerun-if-changed=../../docs");
    for entry in fs::read_dir("../../docs")? {
        pages.push(entry?.path());
    }
    pages.retain(|page| page.extension().is_some_and(|extension| extension == "md"));
    pages.sort();

    let mut entries = String::new();
    for page in pages {
        let body = statements(&fs::read_to_string(&page)?);
        if !body.is_empty() {
            entries += &format!("({:?}, || {{\n{body}Ok(())\n}}),\n", page.display().to_string());
        }
    }
    Ok(fs::write(Path::new(&env::var("OUT_DIR")?).join("pages.rs"), format!("&[\n{entries}]"))?)
}

fn statements(page: &str) -> String {
    let mut statements = String::new();
    let mut events = Parser::new(page);
    while let Some(event) = events.next() {
        let Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(language))) = event else { continue };
        let mut code = String::new();
        while let Some(Event::Text(text)) = events.next() {
            code += &text;
        }
        let is_program = code.contains("fn main()");
        if is_program {
            code += "main()?;\n";
        }
        statements += &match &*language {
            "rust" if is_program => format!("{{\n{code}}}\n"),
            "rust" => code,
            "rust,no_run" => format!("if false {{\n{code}}}\n"),
            _ => continue,
        };
    }
    statements
}
