//! TypeScript under the checker's constraint.

use serde_json::json;
use standin::Live;
use standin::model::Fit;

use super::{Constrained, constraint_of, stop};
use crate::fixture::{SECRET, ShopApi, Store};

fn shop() -> Live {
    Live::new(ShopApi, Store::new(SECRET))
}

#[tokio::test]
async fn a_model_is_stopped_at_a_name_that_does_not_exist_and_after_a_broken_statement() {
    let constraint = constraint_of(&shop()).await;
    for wrong in [
        "\n  return api.ordi",
        "\n  const all = await api.orders();\n  return all.filter((it) => it.p",
        "\n  const all = await api.orders();\n  return sumBy(all, (it) => it.tot)",
        "\n  const all = await api.orders();\n  return all.count(",
        "\n  const all = = 1;",
        "\n  return everything;\n}\n```",
    ] {
        assert_eq!(stop(&constraint, &format!("{wrong}more")), (Fit::Wrong, wrong));
    }
}

#[tokio::test]
async fn a_right_script_is_never_stopped_and_its_plain_names_are_mapped_back() {
    let script = "
  const totals = new Map<string, number>(); // by state (of origin.
  const add = (key: string, more: number) => totals.set(key, (totals.get(key) ?? 0) + more);
  for (const order of await api.orders({ limit: 10 })) {
    for (let i = 0; i < order.items.length; i++) add(`${order.Origin_state}.x`, order.total > 4.5 ? 1.5 : half());
  }
  function half() { return 0.5; }
  return [...totals];
}
```";
    assert_eq!(stop(&constraint_of(&shop()).await, script), (Fit::Whole, script));
    let answer = Constrained::offering(&[(script, 1.0)]).ask(&shop()).await;
    assert_eq!(*answer.run.value().expose(), json!([[format!("{SECRET}.x"), 3.5]]));
}

#[tokio::test]
async fn drafts_that_write_different_things_do_not_agree_because_they_return_the_same() {
    let draft = |id| format!("\n  await api.refund({id}, 'broken');\n  return 'done';\n}}\n```");
    let model = Constrained::offering(&[(&draft(1), 0.4), (&draft(2), 0.4)]);
    let script = model.assistant(&shop()).author().write("Refund it").await.unwrap();
    assert!(script.doubts()[0].contains("do not agree"), "{script:?}");
}
