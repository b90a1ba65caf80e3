//! Work in the background.

use reqwest::Method;
use serde_json::{Value, json};

use crate::support::cluster::Cluster;
use crate::support::mock::{Answer, Mock};
use crate::support::service::{Service, request, send};
use crate::support::{eventually, merged, plain, tileset_at};

/// Gives the job's path.
pub async fn start(service: &Service, body: &Value) -> String {
    format!("v1/{}", service.post("v1/jobs", body).await.expect(202).header("location"))
}

pub async fn reaches(service: &Service, job: &str, state: &str) -> Value {
    eventually(state, async || service.get(job).await.expect(200).json()["state"] == state).await;
    service.get(job).await.json()
}

#[tokio::test]
async fn a_job_gives_what_the_call_would_to_its_own_token_alone() {
    let mut service = Service::start_with(&["--token", "one,two"]);
    service.token = Some("one".into());
    let (job, direct) = (start(&service, &request(json!({}))).await, service.render(json!({})).await.body);
    let (described, result) = (reaches(&service, &job, "done").await, format!("{job}/result"));
    assert_eq!(described["result"], json!({"mediaType": "image/png", "size": direct.len(), "complete": true}));
    assert_eq!(service.get(&result).await.expect(200).body, direct);

    let size = direct.len();
    let part = async |range: &str| send(service.call(Method::GET, &result).header("range", range)).await;
    for (range, expected) in [("bytes=2-5", 2..6), ("bytes=-3", size - 3..size), ("bytes=7-", 7..size)] {
        assert_eq!(part(range).await.expect(206).body, direct[expected]);
    }
    assert_eq!(part("bytes=0-99999999").await.header("content-range"), format!("bytes 0-{}/{size}", size - 1));
    part(&format!("bytes={size}-")).await.assert_problem(416, &["Range"]);

    service.token = Some("two".into());
    for (method, path) in [(Method::GET, &job), (Method::GET, &result), (Method::DELETE, &job)] {
        send(service.call(method, path)).await.assert_problem(404, &["no job"]);
    }
    service.token = Some("one".into());
    send(service.call(Method::DELETE, &job)).await.expect(204);
    service.get(&result).await.expect(404);
}

#[tokio::test]
async fn jobs_wait_their_turn_within_a_bound_and_stop_when_deleted() {
    let (service, mock) =
        (Service::start_with(&["--max-jobs", "2", "--max-running-jobs", "1"]), Mock::start(&[]).await);
    mock.set("slow.json", Answer::Never);
    let slow = start(&service, &request(plain(json!({"objects": tileset_at(&mock.url("slow.json"))})))).await;
    eventually("it fetches", async || mock.hanging() == 1).await;
    let next = start(&service, &request(plain(json!({})))).await;
    service.post("v1/jobs", &request(json!({}))).await.assert_problem(429, &["--max-jobs"]);
    assert_eq!(service.get(&slow).await.json()["state"], "running");
    assert_eq!(service.get(&next).await.json()["state"], "queued");
    service.get(&format!("{next}/result")).await.assert_problem(409, &["not ended"]);

    send(service.call(Method::DELETE, &slow)).await.expect(204);
    eventually("its fetch is dropped", async || mock.hanging() == 0).await;
    reaches(&service, &next, "done").await;
}

#[tokio::test]
async fn a_failure_is_kept_and_a_faulty_request_is_refused_at_once() {
    let service = Service::start();
    service.post("v1/jobs", &json!({"width": 1})).await.assert_problem(422, &["height"]);
    let job = start(&service, &request(plain(json!({"objects": tileset_at("absent.json")})))).await;
    assert_eq!(reaches(&service, &job, "failed").await["error"]["status"], 422);
    service.get(&format!("{job}/result")).await.assert_problem(422, &["absent.json"]);
}

#[tokio::test]
async fn results_stay_within_the_disk_limit_and_expire() {
    let service = Service::start_with(&["--job-disk-mb", "1", "--job-folder", "kept"]);
    // 640,000 bytes of floats.
    let depths = merged(request(plain(json!({}))), json!({"width": 400, "height": 400, "outputs": "depth"}));
    let first = start(&service, &depths).await;
    reaches(&service, &first, "done").await;
    let second = start(&service, &depths).await;
    reaches(&service, &second, "failed").await;
    service.get(&format!("{second}/result")).await.assert_problem(507, &["--job-disk-mb"]);
    send(service.call(Method::DELETE, &first)).await.expect(204);
    reaches(&service, &start(&service, &depths).await, "done").await;
    assert_eq!(std::fs::read_dir(service.folder.path().join("kept")).unwrap().count(), 0);

    let service = Service::start_with(&["--job-seconds", "1"]);
    let job = start(&service, &request(plain(json!({})))).await;
    eventually("it expires", async || service.get(&job).await.status == 404).await;
}

#[tokio::test]
async fn any_replica_answers_for_a_job_until_its_own_stops() {
    let mut cluster = Cluster::start().await;
    let job = start(&cluster.replicas[0], &request(plain(json!({})))).await;
    reaches(&cluster.replicas[1], &job, "done").await;
    cluster.replicas[2].get(&format!("{job}/result")).await.picture();
    cluster.replicas[0].signal("TERM");
    cluster.replicas[0].exits_well().await;
    cluster.replicas[1].get(&job).await.assert_problem(404, &["stopped"]);
}
