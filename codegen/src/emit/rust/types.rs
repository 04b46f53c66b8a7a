pub(super) fn items(_: &crate::ir::Types) -> crate::Result<proc_macro2::TokenStream> {
    Ok(Default::default())
}
