//! `Debug` for types whose fields hold secrets or closures.

/// Implements `Debug` with only the values that are listed, as in `Run, |run| id: run.task_id()`.
macro_rules! debug_as {
    ($type:ident $(<$parameter:ident $(: $bound:ident)?>)? $(, |$this:ident| $($name:ident: $value:expr),+)?) => {
        impl$(<$parameter $(: $bound)?>)? std::fmt::Debug for $type$(<$parameter>)? {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                let mut shown = f.debug_struct(stringify!($type));
                $(let $this = self; $(shown.field(stringify!($name), &$value);)+)?
                shown.finish_non_exhaustive()
            }
        }
    };
}

pub(crate) use debug_as;
