//! What a Parquet file's footer says of its values, with none of them read.

use parquet::file::metadata::{ColumnChunkMetaData, ParquetMetaData};
use parquet::file::statistics::Statistics;

use super::shape::MAX_EXACT;
use crate::source::tables::Size;

/// The least memory that a value in a list takes.
const VALUE_BYTES: u64 = 16;

/// What its pages expand to, or the lists in one group of rows if that is more: one row may hold them all.
pub(super) fn unpacked_bytes(about: &ParquetMetaData) -> u64 {
    fn sum(sizes: impl Iterator<Item = u64>) -> u64 {
        sizes.fold(0, u64::saturating_add)
    }
    let decoded = |chunk: &ColumnChunkMetaData| {
        let text = chunk.unencoded_byte_array_data_bytes().unwrap_or(0).unsigned_abs();
        chunk.num_values().unsigned_abs().saturating_mul(VALUE_BYTES).saturating_add(text)
    };
    let groups = || about.row_groups().iter().map(|it| it.columns().iter());
    let pages = sum(groups().flatten().map(|it| it.uncompressed_size().unsigned_abs()));
    let is_listed = |chunk: &&ColumnChunkMetaData| chunk.column_descr().max_rep_level() > 0;
    groups().map(|chunks| sum(chunks.filter(is_listed).map(decoded))).fold(pages, u64::max)
}

pub(super) fn size_of(about: &ParquetMetaData) -> Size {
    let mut size =
        Size { rows: about.file_metadata().num_rows().unsigned_abs(), ..Size::default() };
    for chunk in about.row_groups().iter().flat_map(|it| it.columns()) {
        let is_text = chunk.column_type() == parquet::basic::Type::BYTE_ARRAY;
        let bytes = chunk.unencoded_byte_array_data_bytes().unwrap_or(chunk.uncompressed_size());
        let text_bytes = if is_text { bytes.unsigned_abs() } else { 0 };
        size.add(Size { cells: chunk.num_values().unsigned_abs(), text_bytes, ..Size::default() });
    }
    size
}

/// What the footer says of a column, in each group of rows.
pub(super) fn chunks<'m>(
    about: &'m ParquetMetaData,
    index: usize,
) -> impl Iterator<Item = &'m ColumnChunkMetaData> + use<'m> {
    let schema = about.file_metadata().schema_descr();
    let own: Vec<usize> =
        (0..schema.num_columns()).filter(|&it| schema.get_column_root_idx(it) == index).collect();
    about
        .row_groups()
        .iter()
        .flat_map(move |group| own.clone().into_iter().filter_map(|it| group.columns().get(it)))
}

pub(super) fn nulls(chunk: &ColumnChunkMetaData) -> Option<u64> {
    chunk.statistics()?.null_count_opt()
}

pub(super) fn is_surely_exact(chunk: &ColumnChunkMetaData) -> bool {
    let Some(Statistics::Int64(range)) = chunk.statistics() else { return false };
    let fits = |end: Option<&i64>| end.is_some_and(|it| it.unsigned_abs() <= MAX_EXACT);
    // An unsigned number past 2^63 is stored as a negative one.
    let is_unsigned =
        chunk.column_descr().converted_type() == parquet::basic::ConvertedType::UINT_64;
    fits(range.min_opt()) && fits(range.max_opt()) && !(is_unsigned && range.max_opt() < Some(&0))
}

pub(super) fn has_infinity(chunk: &ColumnChunkMetaData) -> bool {
    match chunk.statistics() {
        Some(Statistics::Double(it)) => {
            it.min_opt().iter().chain(&it.max_opt()).any(|it| it.is_infinite())
        }
        Some(Statistics::Float(it)) => {
            it.min_opt().iter().chain(&it.max_opt()).any(|it| it.is_infinite())
        }
        _ => false,
    }
}
