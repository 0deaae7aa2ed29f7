//! Cutting stretches of a text around others.

use std::ops::Range;

/// The parts of `span` that lie outside `gaps`, which are in order and have no overlaps.
pub(super) fn outside(span: Range<usize>, gaps: &[Range<usize>]) -> Vec<Range<usize>> {
    let first = gaps.partition_point(|gap| gap.end <= span.start);
    let mut parts = Vec::new();
    let mut start = span.start;
    for gap in gaps[first..].iter().take_while(|gap| gap.start < span.end) {
        parts.push(start..gap.start);
        start = gap.end;
    }
    parts.push(start..span.end);
    parts.retain(|part| !part.is_empty());
    parts
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn gaps_may_overlap_either_end() {
        assert_eq!(outside(2..12, &[0..3, 5..6, 10..14]), [3..5, 6..10]);
        assert!(outside(2..4, &[0..1, 2..4]).is_empty());
    }
}
