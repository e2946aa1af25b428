//! Files of many blocks: read on every core, looked up by an index, and remembered by their shape.

use std::time::{Duration, SystemTime};

use serde_json::{Value, json};
use standin::source::Data;
use standin::{ErrorKind, Limits, Runner, Sandbox, Script, Spec};

use super::{Folder, run, sample};

/// About 1.3 MB, with `odd` as its line 25,002.
fn long_csv(odd: &str) -> String {
    let line = |id: usize| match id {
        25_000 => format!("{odd}\n"),
        _ => format!(
            "{},{}.{},2024-01-{:02},{},Zanzibar {}\n",
            id + 1,
            id % 90 + 1,
            id % 9 + 1,
            id % 28 + 1,
            id.is_multiple_of(3),
            id % 50
        ),
    };
    format!("id,price,day,paid,place\n{}", (0..32_000).map(line).collect::<String>())
}

/// All that a model and a user are told of it.
async fn told(data: Data) -> (String, String) {
    let live = data.open().await.unwrap();
    (live.spec().typescript(), live.warnings().expose().join("\n"))
}

fn make_old(folder: &Folder, name: &str) {
    let file = std::fs::File::options().append(true).open(folder.path(name)).unwrap();
    file.set_modified(SystemTime::now() - Duration::from_secs(60)).unwrap();
}

fn memos(folder: &Folder) -> Vec<(std::path::PathBuf, String)> {
    let files =
        std::fs::read_dir(folder.path("memos")).into_iter().flatten().map(|it| it.unwrap().path());
    files.map(|file| (file.clone(), std::fs::read_to_string(file).unwrap())).collect()
}

#[tokio::test]
async fn one_odd_row_far_down_counts_as_it_would_at_the_top_and_is_remembered_without_its_cells() {
    for (odd, in_types, in_warnings) in [
        ("7,Zanzibar,2024-01-01,true,x", "price: string;", "\"Zanzibar\" on line 25002"),
        ("7,,2024-01-01,true,x", "price: number | null;", ""),
        ("7,1.5,2024-01-01 10:30 CST,true,x", "date and time", "times in CST"),
        ("7,$1.5,2024-01-01,true,\"two\nlines\"", "without its currency sign", ""),
        ("7,1.5", "day: string | null;", "line 25002 has fewer cells"),
        ("Total,1.5,2024-01-01,true,x", "id: string;", "line 25002 looks like a total"),
        ("\nname,city,country,phone,notes", "price: number;", "line 25003 starts another table"),
    ] {
        let folder = Folder::new();
        let data = folder.data("rows.csv", long_csv(odd)).cache_shapes_in(folder.path("memos"));
        make_old(&folder, "rows.csv");
        let first = told(data.clone()).await;
        assert!(first.0.contains(in_types) && first.1.contains(in_warnings), "{odd}: {first:?}");
        assert_eq!(in_warnings.is_empty(), first.1.is_empty(), "{first:?}");
        let kept = memos(&folder);
        assert!(
            !kept.is_empty()
                && kept
                    .iter()
                    .all(|(_, text)| !text.contains("Zanzibar") && !text.contains("2024-"))
        );
        assert_eq!(told(data).await, first, "{odd}");
    }
}

#[tokio::test]
async fn a_broken_row_far_down_is_named_by_its_line() {
    for (odd, words) in [
        ("7,\"1.5\"x,2024-01-01,true,x", "quote on line 25002"),
        ("1,2,3,4,5,6", "line 25002 has 6 cells"),
    ] {
        for ending in ["\n", "\r\n", "\r"] {
            let folder = Folder::new();
            let refusal =
                super::refusal(folder.data("rows.csv", long_csv(odd).replace('\n', ending))).await;
            assert!(refusal.contains(words), "{refusal}");
        }
    }
}

#[tokio::test]
async fn a_remembered_shape_spares_the_pass_until_the_file_changes() {
    let folder = Folder::new();
    let csv = long_csv("7,1.5,2024-01-01,true,x");
    let read = std::sync::Arc::new(std::sync::atomic::AtomicU64::new(0));
    let furthest = read.clone();
    let data = folder
        .data("rows.csv", csv.repeat(2))
        .cache_shapes_in(folder.path("memos"))
        .on_progress(move |it| {
            furthest.fetch_max(it.done, std::sync::atomic::Ordering::Relaxed);
        });
    make_old(&folder, "rows.csv");
    let goes_through = async || {
        read.store(0, std::sync::atomic::Ordering::Relaxed);
        let types = told(data.clone()).await.0;
        (
            read.load(std::sync::atomic::Ordering::Relaxed) >= 2 << 20,
            types.contains("price: number;"),
        )
    };
    assert_eq!([goes_through().await, goes_through().await], [(true, true), (false, true)]);
    memos(&folder)
        .iter()
        .for_each(|(file, text)| std::fs::write(file, &text[..text.len() / 2]).unwrap());
    assert_eq!(goes_through().await, (true, true));

    // The same size and the same time, as a careful copy leaves them.
    let time = folder.path("rows.csv").metadata().unwrap().modified().unwrap();
    folder.data(
        "rows.csv",
        csv.repeat(2).replace("7,1.5,2024-01-01,true,x", "7,one,2024-01-01,true,x"),
    );
    std::fs::File::options()
        .append(true)
        .open(folder.path("rows.csv"))
        .unwrap()
        .set_modified(time)
        .unwrap();
    assert_eq!(goes_through().await, (true, !cfg!(unix)));
}

#[tokio::test]
async fn shapes_of_json_and_sqlite_are_remembered_unless_they_have_keys_that_may_be_data() {
    let folder = Folder::new();
    let rows = sample::rows(22_000);
    let keyed = Value::from_iter(
        rows.iter().map(|row| (format!("ada{}@example.org", row["id"]), row.clone())),
    );
    let [_, (_, lines), _, _, (_, sqlite)] = sample::in_each_file_format(&folder, &rows);
    let by_day = json!({ "data": rows, "owners": { "ada@example.org": 1 } });
    for (name, data, is_kept) in [
        ("rows.jsonl", lines, true),
        ("shop.db", sqlite, true),
        ("keyed.json", folder.data("keyed.json", keyed.to_string()), false),
        ("mixed.json", folder.data("mixed.json", by_day.to_string()), false),
    ] {
        make_old(&folder, name);
        _ = std::fs::remove_dir_all(folder.path("memos"));
        let data = data.cache_shapes_in(folder.path("memos"));
        let first = told(data.clone()).await;
        let kept: String = memos(&folder).into_iter().map(|it| it.1).collect();
        assert_eq!(kept.contains("\"null\":true"), is_kept, "{name}: {kept}");
        assert!(!kept.contains("Oslo") && !kept.contains("ada"), "{kept}");
        assert_eq!(told(data).await, first);
    }
}

#[tokio::test]
async fn a_lookup_by_an_index_finds_what_a_search_does() {
    let code = r#"const all: any[] = await api.rows();
        const wrong = [];
        for (let round = 0; round < 240; round++) {
          const row = all[(round * 7919) % all.length];
          const [where, test]: any = [
            [{ id: row.id }, (it) => it.id === row.id],
            [{ city: row.city, units: row.units }, (it) => it.city === row.city && it.units === row.units],
            [{ size: { in: [row.size, 1.5, null] } }, (it) => [row.size, 1.5, null].includes(it.size)],
            [{ time: row.day?.slice(0, 7) ?? "2023" }, (it) => it.time?.startsWith(row.day?.slice(0, 7) ?? "2023")],
            [{ time: row.time }, (it) => it.time === row.time],
            [{ id: { gt: row.id, lte: row.id + 3 } }, (it) => it.id > row.id && it.id <= row.id + 3],
            [{ day: { lte: "2022-02" }, paid: { ne: row.paid } }, (it) => it.day !== null && it.day < "2022-03" && it.paid !== row.paid],
            [{ city: "Nowhere" }, () => false],
          ][round % 8];
          if (JSON.stringify(await api.rows({ where })) !== JSON.stringify(all.filter(test))) wrong.push(where);
        }
        return wrong;"#;
    let folder = Folder::new();
    for (name, data) in sample::in_each_file_format(&folder, &sample::rows(300)) {
        assert_eq!(run(&data.open().await.unwrap(), code).await.0, json!([]), "{name}");
    }
}

#[tokio::test]
async fn a_table_of_over_a_million_cells_is_not_read_again_for_each_lookup() {
    let folder = Folder::new();
    let header: Vec<String> =
        ('a'..='y').flat_map(|it| [format!("{it}_size"), format!("{it}_count")]).collect();
    let line = |id| format!("{id}{}\n", ",1".repeat(50));
    let csv = format!("id,{}\n{}", header.join(","), (1..=21_000).map(line).collect::<String>());
    let passes = std::sync::Arc::new(std::sync::atomic::AtomicU64::new(0));
    let counted = passes.clone();
    let data = folder.data("rows.csv", csv).on_progress(move |it| {
        counted.fetch_add(u64::from(it.done >> 20 == 2), std::sync::atomic::Ordering::Relaxed);
    });
    let code = "let sum = 0; for (let id = 1; id <= 200; id++) sum += api.rows({ where: { id: id * 100 } })[0].id; return sum;";
    assert_eq!(run(&data.open().await.unwrap(), code).await.0, 2_010_000);
    assert!((2..10).contains(&passes.load(std::sync::atomic::Ordering::Relaxed)));
}

#[tokio::test]
async fn a_large_document_arrives_whole_and_is_watched() {
    let folder = Folder::new();
    let rows = sample::rows(1500);
    let by_id = Value::from_iter(rows.iter().map(|row| (row["id"].to_string(), row.clone())));
    let document = json!({ "total": 1, "data": { "items": rows, "__proto__": [rows, [], 2] }, "users": by_id });
    let live = folder
        .data("page.json", serde_json::to_string_pretty(&document).unwrap())
        .open()
        .await
        .unwrap();
    assert!(live.spec().typescript().contains("city: string | null;"));
    assert!(standin_core::json::similar(&run(&live, "return api.page();").await.0, &document));
    let (_, warnings) = run(
        &live,
        "return (api.page() as any).data.items.filter((it) => it.city === 'Atlantis').length;",
    )
    .await;
    assert!(warnings.contains("Atlantis") && warnings.contains("Bern"), "{warnings}");
    let hooked = live.cache_reads(Duration::MAX).after_call(|_, value| {
        value["total"] = 2.into();
        Ok(())
    });
    assert_eq!(run(&hooked, "return api.page().total;").await.0, 2);
}

#[tokio::test]
async fn a_table_that_leaves_no_room_for_a_copy_is_typed_as_large_and_old_scripts_still_run() {
    let folder = Folder::new();
    let data = folder.data("rows.csv", sample::csv(&sample::rows(20_000)));
    let code = "return (await api.rows()).filter((row) => row.id > 19_998).length;";
    let saved = Sandbox::new()
        .accept_types(data.open().await.unwrap().spec(), &Script::new(code))
        .await
        .unwrap();
    let mut limits = Limits::default();
    limits.memory = 10 << 20;
    let live = data.limits(&limits).open().await.unwrap();
    let spec = Spec::from_json(&live.spec().to_json()).unwrap();
    assert!(
        spec.typescript().contains("AsyncIterable<Row>")
            && spec.typescript().contains("Too large for an array")
    );
    let found = Sandbox::new().check(&spec, code).await;
    assert!(
        matches!(&found[..], [only] if !only.is_error() && only.message.contains("no room for a copy"))
    );
    for code in [
        "for await (const row of api.rows()) return row;",
        "return api.rows().summarize({ count: true });",
    ] {
        assert_eq!(Sandbox::new().check(&spec, code).await, []);
    }
    let runner = Runner::new(live).sandbox(Sandbox::new().limits(limits).strict());
    let done = runner.run(&saved).await.unwrap();
    assert_eq!((done.value().expose(), done.warnings().expose().len()), (&json!(2), 0));
    let copying =
        Script::new("return (await api.rows()).map((row) => ({ ...row, a: [row.id] })).sort()[0];");
    let error = runner.sandbox(Sandbox::new().limits(limits)).run(&copying).await.unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Limit);
    assert!(error.warnings().expose()[0].contains("no room for a copy"));
}
