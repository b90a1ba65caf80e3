//! The OpenAPI document and the scene's JSON Schema. Their shapes come from the types that read and write them.

use schemars::generate::SchemaSettings;
use schemars::{JsonSchema, SchemaGenerator};
use serde_json::{Value, json};

use crate::request::schema::{FrameQuery, SessionPickRequest, SessionQueryRequest};
use crate::{
    Answers, InspectRequest, Inspection, JobDescription, Outline, OutlineRequest, PickRequest, Picks, QueryRequest,
    RenderRequest, Scene, SessionDescription, SessionRequest, SignRequest, SignedUrl, Size, Ticket, TicketRequest,
    UploadedFiles,
};
use crate::{ImageUrl, PosterRequest, TileSet};

pub fn scene_schema() -> Value {
    schemars::schema_for!(Scene).to_value()
}

fn content<T: JsonSchema>(generator: &mut SchemaGenerator) -> Value {
    json!({"application/json": {"schema": generator.subschema_for::<T>()}})
}

/// Each of a type's members as an optional query parameter.
fn query<T: JsonSchema>(generator: &mut SchemaGenerator) -> Vec<Value> {
    let schema = T::json_schema(generator).to_value();
    let members = schema["properties"].as_object().into_iter().flatten();
    members.map(|(name, schema)| json!({"name": name, "in": "query", "schema": schema})).collect()
}

/// `reply` and `body` are maps from media types, or null.
fn operation(id: &str, summary: &str, body: Value, status: u16, reply: Value) -> Value {
    let mut operation = json!({
        "operationId": id,
        "summary": summary,
        "responses": {status.to_string(): {"description": "Done"}, "default": {"$ref": "#/components/responses/Problem"}},
    });
    if !reply.is_null() {
        operation["responses"][status.to_string()]["content"] = reply;
    }
    if !body.is_null() {
        operation["requestBody"] = json!({"required": true, "content": body});
    }
    operation
}

fn with(mut operation: Value, member: &str, value: impl Into<Value>) -> Value {
    operation[member] = value.into();
    operation
}

pub fn openapi() -> Value {
    let settings =
        SchemaSettings::draft2020_12().with(|settings| settings.definitions_path = "/components/schemas".into());
    let types = &mut settings.into_generator();
    let (none, image) = (
        || Value::Null,
        || json!({"image/png": {}, "image/jpeg": {}, "image/webp": {}, "image/tiff": {}, "application/x-npy": {}, "application/json": {}, "application/zip": {}, "video/mp4": {}}),
    );
    let object = || json!({"application/json": {"schema": {"type": "object"}}});
    let text = |name: &str, place: &str| json!({"name": name, "in": place, "required": place == "path", "schema": {"type": "string"}});
    let id = || [text("id", "path")];
    let open =
        |id, summary, reply| json!({"get": with(operation(id, summary, none(), 200, reply), "security", json!([]))});
    let request =
        json!({"name": "request", "in": "query", "required": true, "content": content::<RenderRequest>(types)});
    let (sizes, patch) =
        (query::<Size>(types), json!({"application/merge-patch+json": {"schema": {"type": "object"}}}));
    let bytes = json!({"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}});

    let mut drawing = content::<RenderRequest>(types);
    let still = drawing["application/json"]["schema"].take();
    drawing["application/json"]["schema"] = json!({"anyOf": [still, types.subschema_for::<PosterRequest>()]});
    let signed = || [text("expires", "query"), text("signature", "query")];
    let cached = |id, summary, own: Vec<Value>| {
        let mut operation =
            operation(id, summary, none(), 200, json!({"image/png": {}, "image/jpeg": {}, "image/webp": {}}));
        operation["responses"]["304"] = json!({"description": "The picture has not changed"});
        json!({"get": with(operation, "parameters", [&[text("name", "path"), text("If-None-Match", "header")][..], &own, &signed()].concat())})
    };
    let tile = vec![
        text("z", "path"),
        text("x", "path"),
        with(text("y", "path"), "description", "With its ending: 5.png, 5.jpg, 5.webp or 5@2x.png"),
    ];

    let paths = json!({
        "/healthz": open("health", "Whether the renderer works", object()),
        "/readyz": open("readiness", "Whether to send it requests", object()),
        "/metrics": open("metrics", "Prometheus metrics", json!({"application/openmetrics-text": {}})),
        "/scene.schema.json": open("sceneSchema", "The JSON Schema of a scene", object()),
        "/v1/render": {
            "post": operation("render", "Render a still, a film, a batch, a poster, a panorama or a map", drawing.clone(), 200, image()),
            "get": with(
                operation("renderByUrl", "Render a still, for an img element", none(), 200, image()),
                "parameters",
                [request, text("If-None-Match", "header"), text("expires", "query"), text("signature", "query")],
            ),
        },
        "/v1/jobs": {"post": operation("createJob", "Render in the background", drawing, 202, content::<JobDescription>(types))},
        "/v1/jobs/{id}": {
            "parameters": id(),
            "get": operation("getJob", "Read a job's progress", none(), 200, content::<JobDescription>(types)),
            "delete": operation("deleteJob", "Cancel a job, or drop its result", none(), 204, none()),
        },
        "/v1/jobs/{id}/result": {
            "parameters": id(),
            "get": with(operation("getJobResult", "Fetch a job's file", none(), 200, image()), "parameters", [text("Range", "header")]),
        },
        "/v1/sign": {"post": operation("sign", "Make a signed URL of a still", content::<SignRequest>(types), 200, content::<SignedUrl>(types))},
        "/v1/pick": {"post": operation("pick", "Find what lies under pixels", content::<PickRequest>(types), 200, content::<Picks>(types))},
        "/v1/query": {"post": operation("query", "Ask for heights, ray hits and more", content::<QueryRequest>(types), 200, content::<Answers>(types))},
        "/v1/scenes": {"get": operation("listScenes", "List the named scenes", none(), 200, object())},
        "/v1/scenes/{name}/image": cached("sceneImage", "Render a named scene, for an img element", ImageUrl::parameters().map(|name| text(name, "query")).collect()),
        "/v1/scenes/{name}/tiles/{z}/{x}/{y}": cached("sceneTile", "Render a Web Mercator tile of a named scene", tile),
        "/v1/scenes/{name}/tiles.json": {
            "get": with(operation("sceneTileJson", "Describe those tiles", none(), 200, object()), "parameters", [&[text("name", "path")][..], &query::<TileSet>(types), &signed()].concat()),
        },
        "/v1/assets": {"get": operation("assets", "List the sources on the server", none(), 200, object())},
        "/v1/inspect": {"post": operation("inspect", "Say what a source is", content::<InspectRequest>(types), 200, content::<Inspection>(types))},
        "/v1/sessions": {
            "post": operation("createSession", "Start a session", content::<SessionRequest>(types), 201, content::<SessionDescription>(types)),
        },
        "/v1/sessions/{id}": {
            "parameters": id(),
            "get": operation("getSession", "Describe a session", none(), 200, content::<SessionDescription>(types)),
            "delete": operation("deleteSession", "End a session", none(), 204, none()),
        },
        "/v1/sessions/{id}/scene": {
            "parameters": id(),
            "get": operation("getScene", "Read the scene", none(), 200, content::<Scene>(types)),
            "put": with(operation("putScene", "Replace the scene", content::<Scene>(types), 204, none()), "parameters", [text("If-Match", "header")]),
            "patch": with(operation("patchScene", "Change the scene", patch, 204, none()), "parameters", [text("If-Match", "header")]),
        },
        "/v1/sessions/{id}/outline": {
            "parameters": id(),
            "get": with(operation("getOutline", "Read the scene, with a short list of its objects", none(), 200, content::<Outline>(types)), "parameters", query::<OutlineRequest>(types)),
        },
        "/v1/sessions/{id}/frame": {
            "parameters": id(),
            "get": with(operation("frame", "Render the scene", none(), 200, image()), "parameters", query::<FrameQuery>(types)),
        },
        "/v1/sessions/{id}/pick": {
            "parameters": id(),
            "post": operation("pickInSession", "Find what lies under pixels", content::<SessionPickRequest>(types), 200, content::<Picks>(types)),
        },
        "/v1/sessions/{id}/query": {
            "parameters": id(),
            "post": operation("queryInSession", "Ask for heights, ray hits and more", content::<SessionQueryRequest>(types), 200, content::<Answers>(types)),
        },
        "/v1/sessions/{id}/inspect": {
            "parameters": id(),
            "post": operation("inspectInSession", "Say what a source or an upload is", content::<InspectRequest>(types), 200, content::<Inspection>(types)),
        },
        "/v1/sessions/{id}/files": {
            "parameters": id(),
            "get": operation("listFiles", "List the uploaded files", none(), 200, content::<UploadedFiles>(types)),
        },
        "/v1/sessions/{id}/files/{path}": {
            "parameters": [text("id", "path"), with(text("path", "path"), "description", "It may hold slashes")],
            "put": operation("putFile", "Upload a file, for the scene to name as upload://{path}", bytes, 204, none()),
            "delete": operation("deleteFile", "Delete an uploaded file", none(), 204, none()),
        },
        "/v1/sessions/{id}/tickets": {
            "parameters": id(),
            "post": operation("ticket", "Make a ticket for a browser", content::<TicketRequest>(types), 200, content::<Ticket>(types)),
        },
        "/v1/sessions/{id}/stream": {
            "parameters": id(),
            "get": with(operation("stream", "Open the WebSocket", none(), 101, none()), "parameters", [&sizes[..], &[text("codecs", "query")]].concat()),
        },
        "/v1/sessions/{id}/stream.mjpeg": {
            "parameters": id(),
            "get": with(operation("motionJpeg", "Watch as motion JPEG", none(), 200, json!({"multipart/x-mixed-replace": {}})), "parameters", sizes),
        },
    });
    let problem = json!({
        "type": "object",
        "required": ["status", "detail"],
        "properties": {"type": {"type": "string"}, "title": {"type": "string"}, "status": {"type": "integer"}, "detail": {"type": "string"}},
    });
    json!({
        "openapi": "3.1.0",
        "info": {"title": "farglobe", "version": env!("CARGO_PKG_VERSION")},
        "security": [{"bearer": []}, {"ticket": []}, {}],
        "paths": paths,
        "components": {
            "schemas": types.take_definitions(true),
            "responses": {"Problem": {"description": "RFC 9457", "content": {"application/problem+json": {"schema": problem}}}},
            "securitySchemes": {
                "bearer": {"type": "http", "scheme": "bearer", "description": "A token, or a ticket"},
                "ticket": {"type": "apiKey", "in": "query", "name": "ticket"},
            },
        },
    })
}
