//! Each toolkit's mock lets a right script reach its writes, and stops what the toolkit would refuse.

use serde_json::{Value, json};
use standin::model::Scripted;
use standin::toolkit::{Files, Http, Shell, Toolkit, Web};
use standin::{Author, Script};

fn kit() -> Toolkit {
    let kits = [
        Files::new(std::env::temp_dir()).open(),
        Http::new(["*.shop.test"]).open(),
        Shell::new(["git"]).open(),
        Web::searxng("http://search.test").open(),
    ];
    kits.into_iter().map(Result::unwrap).reduce(|all, kit| all.merge(kit).unwrap()).unwrap()
}

async fn rehearsed(code: &str) -> Value {
    let rehearsal = kit().mock().test(&Script::new(code)).await;
    rehearsal.unwrap_or_else(|error| panic!("{code}: {error}")).value().clone()
}

#[tokio::test]
async fn right_scripts_reach_their_writes_and_are_committed_with_no_doubt() {
    for code in [
        include_str!("../../../examples/tidy.ts"),
        "for (const { path } of await api.files.list('inbox')) {
           const text = (await api.files.read(path)).toLowerCase();
           if (text.includes('invoice')) await api.files.move(path, 'bills/');
           else if (/contract|lease/.test(text)) await api.files.copy(path, 'legal/');
           else await api.files.remove(path);
         }",
        "for (const { path } of await api.files.list()) {
           const found = path.match(/IMG_(\\d{4})\\d+\\.jpg$/);
           if (found) await api.files.move(path, `photos/${found[1]}/`);
         }",
        "const all = [];
         for (const it of await api.files.list('orders')) all.push(...JSON.parse(await api.files.read(it.path)));
         await api.files.write('all.json', JSON.stringify(all));",
        "for (const hit of await api.files.search('TODO')) await api.files.write(hit.path, (await api.files.read(hit.path)).replace('TODO', 'DONE'));",
        "let number = 1;
         while (await api.files.read(`report-${number}.md`).then(() => true, () => false)) number++;
         await api.files.write(`report-${number}.md`, await api.files.read('template.md'));",
        "const { code, stdout } = await api.shell.run({ program: 'git', args: ['count'] });
         if (code === 0 && parseInt(stdout) > 0) await api.files.write('count.txt', stdout);",
        "const [hit] = await api.web.search('returns site:www.shop.test');
         if (hit) await api.files.write('page.md', await api.http.page(hit.url));",
        "await api.files.write('n.txt', String(JSON.parse((await api.http.get('https://api.shop.test/items')).text).length));",
    ] {
        for seed in 1..4 {
            let mock = kit().mock().seed(seed);
            let rehearsal = mock.test(&Script::new(code)).await.unwrap_or_else(|it| panic!("{code}: {it}"));
            assert_eq!(rehearsal.unreached(), [], "{code}");
            let again = mock.test(&Script::new(code)).await.unwrap();
            assert_eq!(again.calls(), rehearsal.calls());
        }
        let script = Author::new(Scripted::commits(code), kit().mock()).write("Do it").await.unwrap();
        assert_eq!(script.doubts(), [""; 0], "{code}");
    }
}

#[tokio::test]
async fn what_the_toolkit_refuses_its_mock_refuses() {
    for (calls, code) in [
        ("await api.files.read('../x')", "forbidden"),
        ("await api.files.write('/etc/x', '')", "forbidden"),
        ("await api.files.read('scan.pdf')", "not_text"),
        ("await api.files.move('a.txt', 'b.txt'); await api.files.read('a.txt')", "not_found"),
        ("await api.files.write('b.txt', ''); await api.files.copy('a.txt', 'b.txt')", "exists"),
        (
            "for (const it of await api.files.list('in')) await api.files.read('in/' + it.path)",
            "not_found",
        ),
        (
            "for (const it of await api.files.list('in')) await api.files.read(it.path.slice(3))",
            "not_found",
        ),
        ("await api.http.get('https://other.test/')", "forbidden"),
        ("await api.http.page('shop.test')", "forbidden"),
    ] {
        assert_eq!(
            rehearsed(&format!("try {{ {calls}; }} catch (error) {{ return error.code; }}")).await,
            code,
            "{calls}"
        );
    }
}

#[tokio::test]
async fn the_made_up_folder_is_one_folder() {
    let code = "await api.files.write('in/new.txt', 'hello');
        const all = (await api.files.list()).map((it) => it.path);
        const inside = (await api.files.list('in')).map((it) => it.path);
        const hits = await api.files.search('needle');
        const lines = await Promise.all(hits.map(async (it) => (await api.files.read(it.path)).split('\\n')[it.line - 1] === it.text));
        return [new Set(all).size === all.length, inside.includes('in/new.txt'), inside.every((it) => all.includes(it)),
            lines.length > 0 && lines.every(Boolean), typeof JSON.parse(await api.files.read('config.json'))];";
    assert_eq!(rehearsed(code).await, json!([true, true, true, true, "object"]));
}

#[tokio::test]
async fn json_in_a_text_has_the_shape_that_the_script_expects() {
    let load = "const load = async (path: string) => JSON.parse(await api.files.read(path));";
    for code in [
        "return (await load('config.json')).map((it) => it.host.trim()).length > 0;",
        "const { server: { port }, tags } = await load('data.json'); return port * 2 > 0 && tags.join().length > 0;",
        "const a = await load('a.json'), b = await load('b.json'); return a.items[0].price.toFixed() !== b.map((it) => it.sku).join();",
        "const all = []; for (const it of await api.files.list('in')) all.push(await load(it.path)); return all.every((it) => it.lines.some((line) => line.sku));",
        "return (await load('a.json')).orders.map((it) => it.total).reduce((sum, it) => sum + it, 0).toFixed(2).length > 0;",
        "const { deps } = await load('a.json'); return Object.keys(deps).every((name) => deps[name].version.trim());",
        "return (await load('a.json')).every((name) => name.toUpperCase());",
        "const all = await load('a.json'); all.log.level = 'x'; all.runs += 1; all.n++; return all.runs + all.n > 0;",
        "return (await load('a.json')).users.some((it) => it.role === 'admin');",
        "const { text } = await api.http.get('https://a.shop.test/q'); return Object.values<any>(JSON.parse(text).query.pages).every((it) => it.title.trim());",
        "const { stdout } = await api.shell.run({ program: 'git' }); return stdout.trim().split('\\n').every((line) => line.split('|')[2].trim());",
    ] {
        assert_eq!(rehearsed(&format!("{load} {code}")).await, true, "{code}");
    }
}

#[tokio::test]
async fn a_wrong_guess_at_the_shape_of_json_does_not_block_a_script() {
    let code = "return JSON.parse(await api.files.read('a.json')).grid.map((row) => row.map((cell) => cell));";
    let script =
        Author::new(Scripted::commits(code), kit().mock()).write("Which cells?").await.unwrap();
    assert_eq!(script.doubts().len(), 1);
}
