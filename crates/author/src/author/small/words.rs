//! A request's words, for matching it with names and examples. Only English gains from this.

use heck::ToSnakeCase;

/// The texts in quotes.
pub(super) fn quoted(request: &str) -> Vec<&str> {
    request.split(['"', '“', '”']).skip(1).step_by(2).filter(|text| !text.is_empty()).collect()
}

/// Lower-case words outside quotes.
pub(super) fn words(text: &str) -> Vec<String> {
    let bare: Vec<&str> = text.split(['"', '“', '”']).step_by(2).collect();
    let snake = bare.join(" ").replace("e-mail", "email").to_snake_case();
    snake.split('_').filter(|word| !word.is_empty()).map(str::to_owned).collect()
}

/// The numbers that are written in digits, outside quotes.
pub(super) fn numbers(request: &str) -> Vec<f64> {
    let bare = request.split(['"', '“', '”']).step_by(2);
    let pieces = bare
        .flat_map(str::split_whitespace)
        .map(|it| it.trim_matches(|c: char| !c.is_alphanumeric()));
    let numeric = pieces.filter(|piece| piece.starts_with(|c: char| c.is_ascii_digit()));
    numeric.filter_map(|piece| piece.replace(',', "").parse().ok()).collect()
}
