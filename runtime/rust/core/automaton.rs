//! Matches the patterns that `regex` cannot, such as those with lookaround, in linear time.
//!
//! The generator compiles each to an automaton. One pass over the text for each lookaround marks
//! the positions at which that holds, and the last pass looks for the pattern itself.

/// The node at which a pass has matched.
pub const ACCEPT: usize = 0;
/// `[CHARACTER, class, next]` reads a character of the class.
pub const CHARACTER: usize = 1;
/// `[FORK, one, other]` goes on at both nodes.
pub const FORK: usize = 2;
/// `[IF_MARKED, mark, next]` goes on if the position has the mark.
pub const IF_MARKED: usize = 3;
/// `[IF_UNMARKED, mark, next]` goes on unless it has.
pub const IF_UNMARKED: usize = 4;

/// The mark of the position before the text.
pub const AT_START: usize = 1;
/// The mark of the position after the text.
pub const AT_END: usize = 2;
/// The mark that the first pass sets. Each later pass has the next bit.
pub const FIRST_PASS: usize = 4;

/// A compiled pattern.
#[derive(Debug)]
#[cfg_attr(feature = "skills", derive(serde::Deserialize))]
pub struct Automaton {
    /// For each class, the code points at which it starts and stops, by turns.
    pub classes: Vec<Vec<u32>>,
    /// Each node's kind and its two arguments.
    pub nodes: Vec<[usize; 3]>,
    /// Each pass's first node, and whether it reads the text backward.
    pub passes: Vec<(usize, bool)>,
}

impl Automaton {
    /// Whether the pattern matches anywhere in the text.
    pub fn is_match(&self, text: &str) -> bool {
        let mut marks = vec![0; text.len() + 1];
        marks[0] |= AT_START as u32;
        marks[text.len()] |= AT_END as u32;
        let mut mark = 0;
        for (index, &(start, backward)) in self.passes.iter().enumerate() {
            mark = (FIRST_PASS << index) as u32;
            let characters = text.char_indices();
            if backward {
                let steps = characters.rev().map(|(at, it)| (at + it.len_utf8(), it));
                self.pass(start, steps.chain([(0, '\0')]), &mut marks, mark);
            } else {
                let steps = characters.chain([(text.len(), '\0')]);
                self.pass(start, steps, &mut marks, mark);
            }
        }
        marks.iter().any(|marks| marks & mark != 0)
    }

    /// Marks each position at which a match ends. A step is a position and the character read there.
    fn pass(
        &self,
        start: usize,
        steps: impl Iterator<Item = (usize, char)>,
        marks: &mut [u32],
        mark: u32,
    ) {
        let mut visited_at = vec![usize::MAX; self.nodes.len()];
        let (mut pending, mut advanced) = (Vec::new(), Vec::new());
        for (position, character) in steps {
            pending.push(start);
            while let Some(node) = pending.pop() {
                if std::mem::replace(&mut visited_at[node], position) == position {
                    continue;
                }
                match self.nodes[node] {
                    [ACCEPT, ..] => marks[position] |= mark,
                    [CHARACTER, class, next] => {
                        advanced.extend(self.holds(class, character.into()).then_some(next))
                    }
                    [FORK, one, other] => pending.extend([one, other]),
                    [kind, needed, next] => {
                        let is_marked = marks[position] as usize & needed != 0;
                        pending.extend((is_marked == (kind == IF_MARKED)).then_some(next));
                    }
                }
            }
            std::mem::swap(&mut pending, &mut advanced);
        }
    }

    /// Whether the class with this index holds a code point.
    pub fn holds(&self, class: usize, code_point: u32) -> bool {
        self.classes[class].partition_point(|&edge| edge <= code_point) % 2 == 1
    }
}
