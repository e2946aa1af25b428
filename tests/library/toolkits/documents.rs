//! What the docs toolkit reads, finds and leaves out.

use std::io::{Cursor, Write};

use serde_json::{Value, json};
use standin::Runner;
use standin::toolkit::{Docs, Files};

use super::{folder, warnings};
use crate::writes::run;

/// Each page is a content stream, with Helvetica as `/F` and a picture as `/Scan`.
fn pdf(pages: &[&str]) -> Vec<u8> {
    let stream = |entries: &str, data: &str| {
        format!("<< {entries} /Length {} >>\nstream\n{data}\nendstream", data.len())
    };
    let kids = Vec::from_iter((0..pages.len()).map(|it| format!("{} 0 R", 6 + 2 * it))).join(" ");
    let resources = "/Resources << /Font << /F 3 0 R >> /XObject << /Scan 4 0 R /Loop 5 0 R >> >>";
    let mut objects = vec![
        "<< /Type /Catalog /Pages 2 0 R >>".to_owned(),
        format!(
            "<< /Type /Pages /Kids [{kids}] /Count {} /MediaBox [0 0 600 800] {resources} >>",
            pages.len()
        ),
        "<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica /Encoding /WinAnsiEncoding >>".into(),
        stream(
            "/Subtype /Image /Width 1 /Height 1 /BitsPerComponent 8 /ColorSpace /DeviceGray",
            "x",
        ),
        stream(&format!("/Subtype /Form /BBox [0 0 9 9] {resources}"), "/Loop Do"),
    ];
    for page in pages {
        objects
            .push(format!("<< /Type /Page /Parent 2 0 R /Contents {} 0 R >>", objects.len() + 2));
        objects.push(stream("", page));
    }
    let mut file = String::from("%PDF-1.4\n");
    let mut table = format!("xref\n0 {}\n0000000000 65535 f \n", objects.len() + 1);
    for (object, number) in objects.iter().zip(1..) {
        table += &format!("{:010} 00000 n \n", file.len());
        file += &format!("{number} 0 obj\n{object}\nendobj\n");
    }
    let size = objects.len() + 1;
    format!(
        "{file}{table}trailer\n<< /Root 1 0 R /Size {size} >>\nstartxref\n{}\n%%EOF\n",
        file.len()
    )
    .into_bytes()
}

const LEAVE: &str = "BT /F 12 Tf 14 TL 50 700 Td [(Paren) 20 (tal) -300 (leave)] TJ ( is un-) Tj T* (paid in the Stra\\337e.) Tj T* (Ask first.) Tj ET /Loop Do";
const WORD: &str = r#"<w:p><w:pPr><w:pStyle w:val="berschrift1"/></w:pPr><w:r><w:t>Fees</w:t></w:r></w:p>
    <w:p><w:r><w:t>Park</w:t></w:r><w:r><w:t xml:space="preserve">ing &amp; tolls: </w:t></w:r>
      <w:del><w:r><w:delText>ten</w:delText></w:r></w:del><w:ins><w:r><w:t>twelve</w:t></w:r></w:ins></w:p>
    <w:p><w:r><w:t># no heading</w:t></w:r></w:p>
    <w:tbl><w:tr><w:tc><w:p><w:r><w:t>City</w:t></w:r></w:p></w:tc><w:tc><w:p><w:r><w:t>Rate</w:t></w:r></w:p></w:tc></w:tr>
      <w:tr><w:tc><w:p/></w:tc><w:tc><w:p><w:r><w:t>4|5</w:t></w:r></w:p></w:tc></w:tr></w:tbl>"#;

fn docx(body: &str) -> Vec<u8> {
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, xml) in [
        ("document", body),
        ("styles", r#"<w:style w:styleId="berschrift1"><w:name w:val="heading 1"/></w:style>"#),
        ("footnotes", "<w:p><w:r><w:t>Receipts are needed.</w:t></w:r></w:p>"),
    ] {
        zip.start_file(format!("word/{name}.xml"), zip::write::SimpleFileOptions::default())
            .unwrap();
        write!(zip, "<w:root xmlns:w=\"w\">{xml}</w:root>").unwrap();
    }
    zip.finish().unwrap().into_inner()
}

struct Handbook(tempfile::TempDir);

impl Handbook {
    fn new(files: &[(&str, &[u8])]) -> Self {
        let root = folder(&[]);
        files
            .iter()
            .for_each(|(name, bytes)| std::fs::write(root.path().join(name), bytes).unwrap());
        Self(root)
    }

    /// The hits, and the warnings.
    async fn search(&self, query: &str) -> (Value, String) {
        let kit = Docs::new(self.0.path()).index(self.0.path().join(".index")).open().unwrap();
        let code = format!("return api.docs.search({query:?});");
        let done = run(&Runner::new(kit.live()), &code).await.unwrap();
        (done.value().expose().clone(), warnings(&done))
    }
}

#[tokio::test]
async fn a_pdf_is_read_by_page_and_a_word_file_by_heading() {
    let book = Handbook::new(&[("leave.PDF", &pdf(&["", LEAVE])), ("fees.docx", &docx(WORD))]);
    let text = "Parental leave is unpaid in the Straße.\nAsk first.";
    assert_eq!(
        book.search("unpaid").await,
        (json!([{ "file": "leave.PDF", "section": "Page 2", "text": text }]), String::new())
    );
    let text =
        "Parking & tolls: twelve\n\n\\# no heading\n\n| City | Rate |\n| --- | --- |\n|  | 4\\|5 |";
    assert_eq!(
        book.search("parking").await.0,
        json!([{ "file": "fees.docx", "section": "Fees", "text": text }])
    );
    assert_eq!(book.search("receipt").await.0[0]["section"], "Footnotes");
}

#[tokio::test]
async fn every_search_names_what_it_left_out() {
    let book = Handbook::new(&[
        ("scan.pdf", &pdf(&["/Scan Do"])),
        ("mixed.pdf", &pdf(&[LEAVE, "/Scan Do"])),
        ("broken.pdf", b"%PDF-1.4\n"),
        ("locked.docx", b"\xd0\xcf\x11\xe0"),
        ("~$locked.docx", b"x"),
        ("rates.xlsx", b"PK"),
        ("half.pdf", &pdf(&[LEAVE])[..700]),
    ]);
    (0..30).for_each(|it| std::fs::write(book.0.path().join(format!("{it}.png")), "").unwrap());
    // The second search has only the index.
    for _ in 0..2 {
        let (hits, said) = book.search("leave").await;
        assert_eq!(hits[0]["file"], "mixed.pdf");
        for words in [
            "\"scan.pdf\": it has no text",
            "page 2 of \"mixed.pdf\"",
            "\"broken.pdf\", \"half.pdf\": it is damaged",
            "\"locked.docx\": it needs a password",
            "\"rates.xlsx\", \"0.png\"",
            "and 11 more",
        ] {
            assert!(said.contains(words), "{words} is not in {said}");
        }
        assert!(!said.contains("~$"));
    }
    let files = Runner::new(Files::new(book.0.path()).open().unwrap().live());
    assert!(
        warnings(&run(&files, "return api.files.search('leave');").await.unwrap())
            .contains("mixed.pdf")
    );
}

#[tokio::test]
async fn a_word_is_found_inside_a_compound_and_in_any_spelling() {
    let japanese =
        encoding_rs::SHIFT_JIS.encode("交通費は月末までに精算してください。領収書が必要です。").0;
    let book = Handbook::new(&[
        ("a.md", "Die Reisekostenabrechnung geht an das Finanzamt in der Hauptstraße.".as_bytes()),
        ("b.md", "Kosten für den Fussball trägt der Verein.".as_bytes()),
        ("c.md", "A private of\u{fb01}ce in 120245, Kündigungs\u{ad}frist.".as_bytes()),
        ("d.txt", &japanese),
        ("e.html", b"<meta charset=windows-1251><p>\xe4\xee\xec"),
    ]);
    for (query, files) in [
        ("kosten", json!(["b.md", "a.md"])),
        ("Abrechnung", json!(["a.md"])),
        ("Amt", json!(["a.md"])),
        ("STRASSE", json!(["a.md"])),
        ("Fußball", json!(["b.md"])),
        ("office", json!(["c.md"])),
        ("kundigungsfrist", json!(["c.md"])),
        ("領収書", json!(["d.txt"])),
        ("領収書の提出", json!(["d.txt"])),
        ("Reisekostenabrechnungen", json!(["a.md"])),
        ("дом", json!(["e.html"])),
        ("VAT 2024", json!([])),
    ] {
        let hits = book.search(query).await.0;
        assert_eq!(
            Value::from_iter(hits.as_array().unwrap().iter().map(|it| it["file"].clone())),
            files,
            "{query}"
        );
    }
}

#[tokio::test]
async fn a_damaged_document_never_stops_a_search() {
    let book = Handbook::new(&[("sound.md", b"Sabbatical")]);
    let mut random = fastrand::Rng::with_seed(27);
    for round in 0..60 {
        let mut damage = |mut bytes: Vec<u8>| {
            for _ in 0..4 {
                let at = random.usize(..bytes.len());
                bytes[at] = *random.choice(b"<>/&0 9-(").unwrap();
            }
            bytes
        };
        let xml = String::from_utf8(damage(WORD.into())).unwrap();
        std::fs::write(book.0.path().join(format!("{round}.docx")), docx(&xml)).unwrap();
        std::fs::write(book.0.path().join(format!("{round}.pdf")), damage(pdf(&[LEAVE]))).unwrap();
    }
    let (hits, said) = book.search("sabbatical").await;
    assert!(hits[0]["file"] == "sound.md" && said.contains("damaged"), "{said}");
}

#[tokio::test]
async fn the_gaps_of_a_page_make_its_words() {
    let page = "BT /F 12 Tf 14 TL 50 700 Td 3 Tc (Travel rules) Tj 0 Tc T* (Limit 100) Tj /F 8 Tf 4 Ts (1) Tj /F 12 Tf 0 Ts ( euros) Tj T* [(Oslo) -5000 (1) -300 (2)] TJ ET";
    let stamped =
        "q 600 0 0 800 0 0 cm /Scan Do Q BT /F 9 Tf (Scanned with a phone, free edition) Tj ET";
    let book = Handbook::new(&[("a.pdf", &pdf(&[page, stamped]))]);
    let (hits, said) = book.search("travel").await;
    assert_eq!(hits[0]["text"], "Travel rules\nLimit 100^1 euros\nOslo\t1 2");
    assert!(said.contains("page 2 of"), "{said}");
}

#[tokio::test]
async fn a_small_word_file_cannot_unfold_into_a_huge_table() {
    let row = r#"<w:tr><w:tc><w:gridSpan w:val="256"/></w:tc></w:tr>"#;
    let book = Handbook::new(&[("a.docx", &docx(&format!("<w:tbl>{}</w:tbl>", row.repeat(5000))))]);
    assert!(book.search("x").await.1.contains("a million cells"));
}
