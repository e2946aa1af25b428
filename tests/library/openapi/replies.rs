//! What a reply's bytes become.

use serde_json::{Value, json};
use standin::ErrorKind;

use super::{document, ok, run, target};

const LONG: u64 = 725_653_563_933_458_433;

#[tokio::test]
async fn a_reply_is_read_in_its_charset_and_a_workbook_is_no_text() {
    // The two bytes of "é" in UTF-8 are two other letters in Latin-1.
    for (status, header, body, expected) in [
        (200, "Content-Type: application/json; charset=ISO-8859-1\r\n", "[\"é\"]", json!(["é"])),
        (200, "Content-Type: text/plain; charset=ISO-8859-1\r\n", "[\"é\"]", json!(["Ã©"])),
        (200, "Content-Type: application/json\r\n", "[1 /* one */]", json!("[1 /* one */]")),
        (200, "Content-Type: application/octet-stream\r\n", "hunter-22", json!("W3NlY3JldF0=")),
        (200, "Content-Type: application/json\r\n", "[\"é\"]", json!(["é"])),
        (
            200,
            "Content-Type: application/json; charset=utf-16le\r\n",
            "[\x001\x00]\x00",
            json!([1]),
        ),
        (200, "Content-Type: application/csv; Charset=\"latin1\"\r\n", "é", json!("Ã©")),
        (404, "Content-Type: text/plain; charset=latin1\r\n", "é", json!("Ã©")),
        (
            200,
            "Content-Type: application/vnd.openxmlformats-officedocument.spreadsheetml.sheet\r\n",
            "PK",
            json!("UEs="),
        ),
    ] {
        let code = "api.go().catch((it) => it.message.slice(-2))";
        let (done, _) =
            run(&document("/x", "get", json!({})), code, vec![(status, header, body.into())]).await;
        assert_eq!(done.unwrap().into_value().expose(), expected, "{header}");
    }
}

#[tokio::test]
async fn a_long_id_arrives_as_text_and_goes_back_as_a_number() {
    let integer = json!({ "type": "integer" });
    let fields = json!({ "id": integer, "label": { "type": "string" }, "others": { "type": "array", "items": { "anyOf": [integer, { "type": "null" }] } } });
    let content = json!({ "content": { "application/json": { "schema": { "properties": fields, "required": ["id"] } } } });
    let parameter = json!({ "name": "id", "in": "path", "schema": integer });
    let document = document(
        "/x/{id}",
        "put",
        json!({ "parameters": [parameter], "requestBody": content, "responses": { "200": content } }),
    );
    let record =
        json!({ "id": LONG, "label": LONG.to_string(), "others": [1, -(LONG as i64), u64::MAX] });
    let code = format!(
        "const it = await api.go({{ id: '{LONG}' }});\nawait api.go({{ id: it.id, body: it }});\nreturn it.id;"
    );
    let (done, requests) = run(&document, &code, vec![ok(record.clone())]).await;
    let done = done.unwrap();
    assert_eq!(done.value().expose(), &json!(LONG.to_string()));
    assert_eq!(
        done.warnings().expose(),
        ["in a reply, whole numbers past 2^53 are text, since JavaScript would round them"]
    );
    assert_eq!(target(&requests[1]), format!("/x/{LONG}"));
    assert_eq!(serde_json::from_str::<Value>(&requests[1].1).unwrap(), record);

    let (done, _) = run(&document, "api.go({ id: '7' as any })", vec![ok(record)]).await;
    assert_eq!(done.unwrap_err().kind(), ErrorKind::Argument);
    let (done, requests) =
        run(&document, &format!("api.go({{ id: {LONG} }})"), vec![ok(json!(1))]).await;
    assert!(done.unwrap_err().message().expose().contains("as text") && requests.is_empty());
    let huge = "123456789012345678901234567890";
    let code = "const it = await api.go({ id: 1 });\nawait api.go({ id: it.id, body: it });";
    let (_, requests) = run(&document, code, vec![(200, "", format!("{{\"id\": {huge}}}"))]).await;
    assert_eq!(
        (target(&requests[1]), &requests[1].1),
        (&*format!("/x/{huge}"), &format!("{{\"id\":\"{huge}\"}}"))
    );
}
