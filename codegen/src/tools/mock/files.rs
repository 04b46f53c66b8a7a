//! The file that a mock sends with its output.

use a2a_codegen_runtime::check_files;
use a2a_types::Part;

/// Small but real files, which a caller's viewer can open.
#[derive(rust_embed::Embed)]
#[folder = "src/tools/mock/samples"]
struct Samples;

/// A file of the first of these media types that has a sample, or else a placeholder of the first.
pub fn sample(media_types: &[String]) -> Option<Part> {
    let samples = Vec::from_iter(Samples::iter().filter_map(|name| {
        let file = Part::raw(Samples::get(&name)?.data.into_owned()).with_filename(&*name);
        Some(file.with_media_type(mime_guess::from_path(&*name).first_raw()?))
    }));
    let real = media_types.iter().find_map(|wanted| {
        let fits = |file: &&Part| check_files(std::slice::from_ref(*file), &[wanted]).is_ok();
        samples.iter().find(fits).cloned()
    });
    real.or_else(|| {
        let media_type = media_types.first()?.replace('*', "x-sample");
        let placeholder = Part::raw(b"This is a mock's file.\n".to_vec());
        Some(
            placeholder
                .with_filename("sample")
                .with_media_type(media_type),
        )
    })
}
