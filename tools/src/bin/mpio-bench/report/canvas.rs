//! What all plots are drawn with: an SVG without a background, in inks that show on light and
//! dark pages alike.

use std::ops::Range;

use anyhow::Result;
use plotters::{
    coord::{Shift, ranged1d::Ranged, types::RangedCoordf64},
    prelude::*,
    style::text_anchor::{HPos, Pos, VPos},
};

pub const WIDTH: i32 = 880;
pub const INK: RGBColor = RGBColor(0x72, 0x7b, 0x86);
/// Okabe and Ito's colours, which the colour-blind can tell apart, and a grey.
pub const COLOURS: [RGBColor; 5] = [
    RGBColor(0x00, 0x72, 0xb2),
    RGBColor(0xe6, 0x9f, 0x00),
    RGBColor(0xcc, 0x79, 0xa7),
    RGBColor(0x00, 0x9e, 0x73),
    RGBColor(0xaa, 0xb1, 0xb9),
];

/// Plotters takes the height of a line for the size of a font. This gives 13 pixels.
const FONT_SIZE: f64 = 16.12;
/// The room for an average letter, since no font is at hand to measure.
pub const LETTER: i32 = 8;
/// Longer labels are cut.
const LONGEST_LABEL: usize = 44;

/// The room above the panels for their titles, and below them for their scales.
pub const TOP: i32 = 52;
pub const BOTTOM: i32 = 48;

pub struct Canvas<'a>(DrawingArea<SVGBackend<'a>, Shift>);

/// Draws a picture of this height.
pub fn draw(height: i32, paint: impl FnOnce(&Canvas) -> Result<()>) -> Result<String> {
    let mut svg = String::new();
    let canvas = Canvas(
        SVGBackend::with_string(&mut svg, (WIDTH as u32, height as u32)).into_drawing_area(),
    );
    paint(&canvas)?;
    canvas.0.present()?;
    drop(canvas);
    Ok(svg)
}

/// The room that the longest of the labels needs.
pub fn room_for<'a>(labels: impl IntoIterator<Item = &'a String>) -> i32 {
    let longest = labels.into_iter().map(|label| label.chars().count()).max().unwrap_or(0);
    longest.min(LONGEST_LABEL + 1) as i32 * LETTER + 16
}

/// The columns of two panels side by side, right of their labels.
pub fn panels(labels: i32) -> [Range<i32>; 2] {
    let width = (WIDTH - labels) / 2;
    [0, 1].map(|index| labels + index * width..labels + (index + 1) * width - 24)
}

/// Maps values from zero on to columns.
pub struct Scale {
    pub most: f64,
    pub columns: Range<i32>,
}

impl Scale {
    pub fn column(&self, value: f64) -> i32 {
        let share = (value / self.most).clamp(0.0, 1.0);
        self.columns.start + (share * self.columns.len() as f64).round() as i32
    }
}

impl Canvas<'_> {
    pub fn text_in(&self, colour: RGBColor, text: &str, at: (i32, i32), side: HPos) -> Result<()> {
        // XML has no way to hold a control character.
        let text = text.replace(char::is_control, " ");
        let style = ("sans-serif", FONT_SIZE).into_font().color(&colour);
        Ok(self.0.draw_text(&text, &style.pos(Pos::new(side, VPos::Center)), at)?)
    }

    pub fn text(&self, text: &str, at: (i32, i32), side: HPos) -> Result<()> {
        self.text_in(INK, text, at, side)
    }

    /// Text that ends just left of a column.
    pub fn label(&self, text: &str, (column, row): (i32, i32)) -> Result<()> {
        self.text(&cut(text, LONGEST_LABEL), (column - 8, row), HPos::Right)
    }

    /// The title of a panel.
    pub fn title(&self, text: &str, column: i32) -> Result<()> {
        let style = ("sans-serif", FONT_SIZE, FontStyle::Bold).into_font().color(&INK);
        let style = style.pos(Pos::new(HPos::Left, VPos::Center));
        Ok(self.0.draw_text(text, &style, (column, TOP - 14))?)
    }

    pub fn fill(&self, colour: RGBColor, columns: Range<i32>, rows: Range<i32>) -> Result<()> {
        let corners = [(columns.start, rows.start), (columns.end, rows.end)];
        Ok(self.0.draw(&Rectangle::new(corners, colour.filled()))?)
    }

    pub fn line(
        &self,
        style: impl Into<ShapeStyle>,
        from: (i32, i32),
        to: (i32, i32),
    ) -> Result<()> {
        Ok(self.0.draw(&PathElement::new([from, to], style))?)
    }

    /// Names the colours, in a line at the top.
    pub fn legend<'a>(
        &self,
        entries: impl Iterator<Item = (&'a str, RGBColor)>,
        mut column: i32,
    ) -> Result<()> {
        for (name, colour) in entries {
            self.fill(colour, column..column + 12, 6..18)?;
            self.text(name, (column + 18, 12), HPos::Left)?;
            column += 36 + name.len() as i32 * LETTER;
        }
        Ok(())
    }

    /// Draws the lines of a scale down to a row, with its numbers and its unit below.
    pub fn grid(&self, scale: &Scale, bottom: i32, unit: &str) -> Result<()> {
        let ticks = RangedCoordf64::from(0.0..scale.most).key_points(scale.columns.len() / 50);
        for value in ticks {
            let column = scale.column(value);
            self.line(INK.mix(0.25), (column, TOP), (column, bottom))?;
            self.text(&(value as f32).to_string(), (column, bottom + 14), HPos::Center)?;
        }
        self.text(
            unit,
            (scale.columns.start.midpoint(scale.columns.end), bottom + 34),
            HPos::Center,
        )
    }
}

pub fn cut(text: &str, letters: usize) -> String {
    match text.char_indices().nth(letters) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.into(),
    }
}
