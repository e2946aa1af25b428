//! A server whose file changes.

use serde_json::json;
use standin::model::Scripted;
use standin::{Author, Mock, Runner, Server};

use super::Site;
use crate::tables::Folder;

#[tokio::test]
async fn the_model_the_mock_and_the_run_all_have_todays_columns() {
    let folder = Folder::new();
    let live = folder.data("rows.csv", "item,paid\npen,1\n").open().await.unwrap();
    let mock = Mock::generated(live.spec().with_description("rows.paid", "In euros").unwrap());
    let model = Scripted::commits("return (await api.rows()).map((it) => it.paid + it.tax);");
    let server =
        Server::new(mock.clone(), Runner::new(live)).author(Author::new(model.clone(), mock));
    let site = Site::start(|_| server.without_workers().token("owner-key")).await;
    folder.data("rows.csv", "item,paid,tax\npen,5,2\n");
    let (_, answer) = site.send("owner", "POST /api/ask", json!({ "request": "With tax" })).await;
    assert_eq!(answer["value"], json!([7]), "{answer}");
    let sent = json!(model.requests()).to_string();
    assert!(sent.contains("tax: number") && sent.contains("In euros"));
}
