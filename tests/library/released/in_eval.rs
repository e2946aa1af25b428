//! What `standin::eval` has released.

use super::*;

mod of_eval_task {
    use super::*;
    fn traits(this: eval::Task) -> impl Send + Sync + Unpin + Clone + Debug + DeserializeOwned { this }
    fn fields(eval::Task { id, level, data, request, expected, .. }: eval::Task) -> (String, String, Vec<PathBuf>, String, Value,) { (id, level, data, request, expected,) }
    fn load(path: impl AsRef<Path>) -> Result<Vec<eval::Task>> { <eval::Task>::load(path) }
}

mod of_eval_mode {
    use super::*;
    fn traits(this: eval::Mode) -> impl Send + Sync + Unpin + Clone + Copy + Debug + Default { this }
    fn fields(eval::Mode { no_check, no_mock, baseline, .. }: eval::Mode) -> (bool, bool, bool,) { (no_check, no_mock, baseline,) }
}

mod of_eval_verdict {
    use super::*;
    fn traits(this: eval::Verdict) -> impl Send + Sync + Unpin + Clone + Copy + Debug + PartialEq + Eq + Serialize { this }
    fn variants(this: eval::Verdict) { match this { eval::Verdict::Right => {} eval::Verdict::Wrong => {} eval::Verdict::Failed => {} _ => {} } }
}

mod of_eval_score {
    use super::*;
    fn traits(this: eval::Score) -> impl Send + Sync + Unpin + Clone + Debug { this }
    fn fields(eval::Score { verdict, answer, script, usage, .. }: eval::Score) -> (eval::Verdict, Result<Private<Value>>, Option<Script>, model::Usage,) { (verdict, answer, script, usage,) }
}
