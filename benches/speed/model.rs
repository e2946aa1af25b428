//! The embedded model's tokens a second, on a prompt of about 500 tokens.

use std::time::Instant;

use standin::model::{Local, LocalProgress, Message, Model, Request};

pub async fn run() {
    let (sender, events) = std::sync::mpsc::channel();
    let model = Local::default().on_progress(move |it| _ = sender.send((it, Instant::now())));
    let notes: String =
        (0..36).map(|n| format!("Shop {n} opens at nine and closes at five.\n")).collect();
    let request =
        Request::new(vec![Message::User(notes + "Write a short story about one of these shops.")]);
    let (usage, end) = (model.reply(&request).await.expect("a reply").usage, Instant::now());
    let events: Vec<_> = events.try_iter().collect();
    let first =
        |is: fn(&LocalProgress) -> bool| events.iter().find(|it| is(&it.0)).expect("each stage").1;
    let (reading, writing) = (
        first(|it| matches!(it, LocalProgress::Reading { .. })),
        first(|it| matches!(it, LocalProgress::Writing { .. })),
    );
    crate::report("tokens in", usage.input_tokens as f64);
    crate::report("tokens out", usage.output_tokens as f64);
    crate::report("read", usage.input_tokens as f64 / (writing - reading).as_secs_f64());
    crate::report("write", usage.output_tokens as f64 / (end - writing).as_secs_f64());
}
