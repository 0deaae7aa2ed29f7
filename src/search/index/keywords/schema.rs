//! The fields of a passage in the keyword index.

use tantivy::schema::{self, Field, IndexRecordOption, Schema, TextFieldIndexing, TextOptions};

use crate::search::passage::{Kind, Passage};

pub const TOKENIZER: &str = "brain";

// Tantivy numbers fields in the order in which `schema` adds them.
pub const TEXT: Field = Field::from_field_id(0);
/// The whole passage, in postcard.
pub const STORED: Field = Field::from_field_id(1);
pub const SOURCE: Field = Field::from_field_id(2);
pub const BLOCK: Field = Field::from_field_id(3);
pub const SCOPE: Field = Field::from_field_id(4);
pub const GROUP: Field = Field::from_field_id(5);
pub const TIME: Field = Field::from_field_id(6);
pub const FLAGS: Field = Field::from_field_id(7);
pub const MEANING: Field = Field::from_field_id(8);

pub fn schema() -> Schema {
    let mut schema = Schema::builder();
    let indexing = TextFieldIndexing::default()
        .set_tokenizer(TOKENIZER)
        .set_index_option(IndexRecordOption::WithFreqsAndPositions);
    schema.add_text_field("text", TextOptions::default().set_indexing_options(indexing));
    schema.add_bytes_field("stored", schema::STORED);
    schema.add_u64_field("source", schema::INDEXED | schema::FAST);
    schema.add_u64_field("block", schema::INDEXED);
    // Ranking reads these of every candidate, so they are kept as columns.
    for name in ["scope", "group", "time", "flags", "meaning"] {
        schema.add_u64_field(name, schema::FAST);
    }
    schema.build()
}

/// A passage's kind and two yes-or-no facts, which are stored as one number.
pub struct Flags {
    pub kind: Kind,
    pub is_retired: bool,
    pub is_alias: bool,
}

impl Flags {
    const KIND: u64 = 0b00_1111;
    const RETIRED: u64 = 0b01_0000;
    const ALIAS: u64 = 0b10_0000;

    pub fn of(passage: &Passage) -> Self {
        Self { kind: passage.kind, is_retired: passage.retired, is_alias: !passage.alias.is_empty() }
    }

    pub fn to_bits(&self) -> u64 {
        self.kind as u64 | (Self::RETIRED * u64::from(self.is_retired)) | (Self::ALIAS * u64::from(self.is_alias))
    }

    pub fn from_bits(bits: u64) -> Self {
        let kind = Kind::ALL.get((bits & Self::KIND) as usize).copied().unwrap_or_default();
        Self { kind, is_retired: bits & Self::RETIRED != 0, is_alias: bits & Self::ALIAS != 0 }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_constant_is_the_field_of_its_name() {
        let schema = schema();
        assert_eq!(
            [TEXT, STORED, SOURCE, BLOCK, SCOPE, GROUP, TIME, FLAGS, MEANING].map(|field| schema.get_field_name(field)),
            ["text", "stored", "source", "block", "scope", "group", "time", "flags", "meaning"]
        );
    }

    #[test]
    fn every_kind_fits_beside_the_other_flags() {
        for kind in Kind::ALL {
            let read = Flags::from_bits(Flags { kind, is_retired: false, is_alias: true }.to_bits());
            assert!(read.kind == kind && !read.is_retired && read.is_alias);
        }
    }
}
