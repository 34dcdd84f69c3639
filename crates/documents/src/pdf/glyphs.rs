//! What a page draws: its glyphs with their places, and how much of it is pictures.

use hayro_interpret::font::{self, GlyphRun};
use hayro_interpret::hayro_cmap::{BfString, WritingMode};
use hayro_interpret::hayro_syntax::object::{self, Array, Dict, Name};
use hayro_interpret::hayro_syntax::page::Page;
use hayro_interpret::kurbo::{Affine, BezPath, Point, Rect, Vec2};
use hayro_interpret::{
    BlendMode, ClipPath, Context, Device, DrawMode, DrawProps, Image, ImageDrawProps,
    InterpreterCache, InterpreterSettings, RectExt, SoftMask, TransformExt, interpret_page,
};

use crate::document::Error;

/// Forms can draw each other many times over, so a small file can draw without end.
const MAX_DRAWINGS: usize = 1_000_000;
/// The units of a glyph's own space in one em.
const EM: f64 = 1000.0;
/// The size that a form field's value is taken to have.
const FIELD_SIZE: f64 = 10.0;

/// A glyph in the frame of its own writing direction: `x` grows along the line and `y` down the page.
pub(super) struct Glyph {
    pub(super) text: String,
    /// The writing direction, in degrees.
    pub(super) angle: i32,
    pub(super) x: f64,
    /// The baseline.
    pub(super) y: f64,
    pub(super) width: f64,
    pub(super) size: f64,
}

#[derive(Default)]
pub(super) struct Drawn {
    /// In the order in which they are drawn.
    pub(super) glyphs: Vec<Glyph>,
    /// The share of the page that pictures cover.
    pub(super) pictured: f64,
    area: f64,
    drawings: usize,
    /// For each open span of marked content, the text that stands for its glyphs, until the first takes it.
    actual_texts: Vec<Option<String>>,
}

pub(super) fn of<'a>(page: &Page<'a>, cache: &InterpreterCache<'a>) -> Drawn {
    let (width, height) = page.render_dimensions();
    let frame = Rect::new(0.0, 0.0, width.into(), height.into());
    let transform = page.initial_transform(true).to_kurbo();
    let settings = InterpreterSettings::default();
    let mut context = Context::new(transform, frame, cache, page.xref(), settings);
    let mut drawn = Drawn { area: frame.area(), ..Drawn::default() };
    interpret_page(page, &mut context, &mut drawn);
    let annotations = page.raw().get::<Array<'_>>("Annots").unwrap_or_default();
    let fields = annotations.filter_iter::<Dict<'_>>();
    drawn.glyphs.extend(fields.filter_map(|field| undrawn_value(&field, transform)));
    drawn
}

/// A program that fills in a form may leave it to the viewer to draw the values.
fn undrawn_value(field: &Dict<'_>, transform: Affine) -> Option<Glyph> {
    if field.contains_key("AP") || *field.get::<Name<'_>>("Subtype")? != *b"Widget" {
        return None;
    }
    let value = |field: &Dict<'_>| field.get::<object::String<'_>>("V").map(|it| text_string(&it));
    let text = value(field).or_else(|| value(&field.get::<Dict<'_>>("Parent")?))?;
    let place = transform.transform_rect_bbox(field.get::<object::Rect>("Rect")?.to_kurbo());
    let y = place.center().y + FIELD_SIZE / 3.0;
    Some(Glyph { text, angle: 0, x: place.x0, y, width: place.width(), size: FIELD_SIZE })
}

/// A string with no byte-order mark is in PDFDocEncoding, whose letters are those of Latin-1.
fn text_string(string: &object::String<'_>) -> String {
    let text = encoding_rs::WINDOWS_1252.decode(string.as_bytes()).0;
    let is_marked = encoding_rs::Encoding::for_bom(string.as_bytes()).is_some();
    if is_marked { text.into_owned() } else { text.replace('€', "•").replace('\u{a0}', "€") }
}

impl Drawn {
    /// The interpreter can't be told to stop, so this unwinds to [`crate::read`], which takes the error.
    fn count(&mut self, drawings: usize) {
        self.drawings += drawings;
        if self.drawings > MAX_DRAWINGS {
            let error =
                Error::TooComplex { limit: MAX_DRAWINGS, of: "glyphs and shapes on a page" };
            std::panic::resume_unwind(Box::new(error));
        }
    }

    fn text_of(&mut self, glyph: &font::Glyph<'_>) -> String {
        if let Some(actual) = self.actual_texts.iter_mut().flatten().next() {
            return std::mem::take(actual);
        }
        let text = match glyph.as_unicode() {
            Some(BfString::Char(character)) => character.to_string(),
            Some(BfString::String(text)) => text,
            None => char::REPLACEMENT_CHARACTER.to_string(),
        };
        text.replace(|it: char| it.is_control() && !it.is_whitespace(), "\u{fffd}")
    }
}

impl Device<'_> for Drawn {
    /// Invisible text counts, since that is how OCR adds it to a scan.
    fn draw_glyph_run(&mut self, run: &GlyphRun<'_, '_>, props: DrawProps<'_>, _: &DrawMode) {
        self.count(run.glyphs().len());
        for glyph in run.glyphs() {
            let transform = props.transform * glyph.transform();
            let origin = transform * Point::ZERO;
            let vector = |x, y| transform * Point::new(x, y) - origin;
            let (across, up) = (vector(EM, 0.0), vector(0.0, EM));
            let advance = match &**glyph {
                font::Glyph::Outline(glyph) => glyph.advance_width(),
                font::Glyph::Type3(glyph) => glyph.advance_width(),
            };
            let (along, width) = if run.writing_mode() == WritingMode::Vertical {
                (-up, up.length())
            } else {
                (across, across.length() * advance.map_or(0.5, |it| f64::from(it).abs() / EM))
            };
            // The lines of a scan are a little askew, each by its own angle.
            let angle = ((along.angle().to_degrees() / 15.0).round() as i32 * 15).rem_euclid(360);
            let direction = Vec2::from_angle(f64::from(angle).to_radians());
            let (x, y) = (direction.dot(origin.to_vec2()), direction.cross(origin.to_vec2()));
            let size = across.cross(up).abs() / along.length();
            let text = self.text_of(glyph);
            if size > 0.0 && (x + y + width + size).is_finite() {
                self.glyphs.push(Glyph { text, angle, x, y, width, size });
            }
        }
    }

    fn draw_image(&mut self, image: Image<'_, '_>, props: ImageDrawProps<'_>) {
        self.count(1);
        let pixels = f64::from(image.width()) * f64::from(image.height());
        self.pictured += pixels * props.transform.determinant().abs() / self.area;
    }

    fn begin_marked_content(&mut self, _: &[u8], properties: Option<&Dict<'_>>) {
        self.count(1 + self.actual_texts.len() / 16);
        let actual = properties.and_then(|it| it.get::<object::String<'_>>("ActualText"));
        self.actual_texts.push(actual.map(|it| text_string(&it)));
    }

    fn end_marked_content(&mut self) {
        self.actual_texts.pop();
    }

    fn draw_path(&mut self, _: &BezPath, _: DrawProps<'_>, _: &DrawMode) {
        self.count(1);
    }

    /// Every form begins with one, and costs as much as many glyphs.
    fn push_clip_path(&mut self, _: &ClipPath) {
        self.count(10);
    }

    fn push_transparency_group(
        &mut self,
        _: f32,
        _: Option<SoftMask<'_>>,
        _: BlendMode,
        _: bool,
        _: bool,
    ) {
    }

    fn pop_clip(&mut self) {}

    fn pop_transparency_group(&mut self) {}
}
