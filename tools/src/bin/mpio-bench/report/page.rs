//! What all pages are made of. A page needs no other file and no script.

use maud::{DOCTYPE, Markup, PreEscaped, html};

use crate::advise::findings::WHAT_TO_DO;

pub struct Figure {
    /// What `--plot` calls it.
    pub name: String,
    pub title: String,
    pub caption: String,
    pub svg: String,
}

pub fn page(title: &str, body: Markup) -> Markup {
    html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { (title) }
                style { (PreEscaped(include_str!("page.css"))) }
            }
            body { h1 { (title) } (body) }
        }
    }
}

pub fn facts<'a>(facts: impl IntoIterator<Item = (&'a str, String)>) -> Markup {
    html! { dl { @for (name, text) in facts { dt { (name) } dd {
        @if name == WHAT_TO_DO {
            @for (index, part) in text.split('`').enumerate() { @if index % 2 == 1 { code { (part) } } @else { (part) } }
        } @else { (text) }
    } } } }
}

pub fn figures(figures: &[Figure]) -> Markup {
    html! {
        @for figure in figures {
            h2 { (figure.title) }
            // The SVG writer has escaped the text in a plot.
            figure { (PreEscaped(&figure.svg)) figcaption { (figure.caption) } }
        }
    }
}

/// One of the rows may be set off.
pub fn table(head: &[String], rows: &[Vec<String>], marked: Option<usize>) -> Markup {
    html! {
        div.wide { table {
            tr { @for heading in head { th { (heading) } } }
            @for (index, cells) in rows.iter().enumerate() {
                tr.fastest[marked == Some(index)] { @for cell in cells { td { (cell) } } }
            }
        } }
    }
}
