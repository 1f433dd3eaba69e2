//! The HTTP API, as a router that can also be mounted in your own axum service.

use std::net::IpAddr;

use axum::body::Bytes;
use axum::extract::rejection::{BytesRejection, PathRejection};
use axum::extract::{DefaultBodyLimit, Path, State};
use axum::http::header::{CONTENT_TYPE, HOST, ORIGIN};
use axum::http::uri::Authority;
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Json, Router};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::model::ErrorKind;
use crate::store::StoreError;
use crate::{Answer, Engine, Error, Snapshot};

/// The routes of the API. They check no credentials: put your own in front of them.
pub fn router(engine: Engine) -> Router {
    // JSON can spell one byte of text with six.
    let limits = engine.flows().limits();
    let body_bytes = limits.message_bytes.saturating_add(limits.context_bytes).saturating_mul(6);
    Router::new()
        .route("/v1/flows/{flow}/sessions", post(start))
        .route("/v1/sessions/{id}/messages", post(send))
        .route("/v1/sessions/{id}", get(show))
        .route("/healthz", get(async || "ok"))
        .method_not_allowed_fallback(async || Problem(StatusCode::METHOD_NOT_ALLOWED, "wrong method".into()))
        .layer(DefaultBodyLimit::max(body_bytes))
        .with_state(engine)
}

/// [`router`] for a server of its own on loopback. It refuses requests that a foreign web page has made a browser send.
pub fn loopback_router(engine: Engine) -> Router {
    let guard = async |request: axum::extract::Request| {
        if is_local(request.headers()) {
            return Ok(request);
        }
        Err(Problem(StatusCode::FORBIDDEN, "the Host and Origin headers must name this machine".into()))
    };
    router(engine)
        .fallback(async || Problem(StatusCode::NOT_FOUND, "there is no such route".into()))
        .layer(axum::middleware::map_request(guard))
}

fn is_local(headers: &HeaderMap) -> bool {
    let names_loopback = |value: &str| {
        let authority = value.rsplit("://").next().and_then(|authority| authority.parse::<Authority>().ok());
        authority.is_some_and(|authority| match authority.host().trim_matches(['[', ']']) {
            host if host.eq_ignore_ascii_case("localhost") => true,
            host => host.parse::<IpAddr>().is_ok_and(|address| address.is_loopback()),
        })
    };
    [HOST, ORIGIN].iter().filter_map(|name| headers.get(name)).all(|value| value.to_str().is_ok_and(names_loopback))
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct StartBody {
    message: Option<String>,
    context: Option<Value>,
    locale: Option<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct SendBody {
    message: Option<String>,
    choice: Option<String>,
}

type Segment = Result<Path<String>, PathRejection>;
type Body = Result<Bytes, BytesRejection>;

async fn start(
    State(engine): State<Engine>,
    flow: Segment,
    headers: HeaderMap,
    body: Body,
) -> Result<impl IntoResponse, Problem> {
    let StartBody { message, context, locale } = parse(body)?;
    let answer = engine
        .start(flow?.0)
        .message(message.as_deref())
        .context(context)
        .locale(locale.as_deref())
        .id(request_id(&headers)?)
        .await?;
    Ok((StatusCode::CREATED, Json(answer)))
}

async fn send(
    State(engine): State<Engine>,
    id: Segment,
    headers: HeaderMap,
    body: Body,
) -> Result<Json<Answer>, Problem> {
    let sending = match parse(body)? {
        SendBody { message: Some(message), choice: None } => engine.send(id?.0, message),
        SendBody { message: None, choice: Some(choice) } => engine.choose(id?.0, choice),
        _ => {
            return Err(Problem(
                StatusCode::UNPROCESSABLE_ENTITY,
                "the body needs either `message` or `choice`".into(),
            ));
        }
    };
    Ok(Json(sending.id(request_id(&headers)?).await?))
}

fn request_id(headers: &HeaderMap) -> Result<Option<&str>, Problem> {
    let not_ascii = |_| Problem(StatusCode::BAD_REQUEST, "the Idempotency-Key must be ASCII".into());
    headers.get("idempotency-key").map(|key| key.to_str().map_err(not_ascii)).transpose()
}

async fn show(State(engine): State<Engine>, id: Segment) -> Result<Json<Snapshot>, Problem> {
    Ok(Json(engine.session(&id?).await?))
}

/// Reads a JSON body whatever its content type. No body at all is an empty object.
fn parse<T: DeserializeOwned>(body: Body) -> Result<T, Problem> {
    let body = body.map_err(|rejection| Problem(rejection.status(), rejection.body_text()))?;
    serde_json::from_slice(if body.is_empty() { b"{}" } else { &body }).map_err(|error| {
        let status = if error.is_data() { StatusCode::UNPROCESSABLE_ENTITY } else { StatusCode::BAD_REQUEST };
        Problem(status, format!("the body is not the JSON that this route takes: {error}"))
    })
}

/// An error as RFC 9457 describes it.
struct Problem(StatusCode, String);

impl IntoResponse for Problem {
    fn into_response(self) -> Response {
        let Self(status, detail) = self;
        let title = status.canonical_reason();
        let body = json!({ "type": "about:blank", "title": title, "status": status.as_u16(), "detail": detail });
        (status, [(CONTENT_TYPE, "application/problem+json")], body.to_string()).into_response()
    }
}

impl From<PathRejection> for Problem {
    fn from(rejection: PathRejection) -> Self {
        Self(rejection.status(), rejection.body_text())
    }
}

impl From<Error> for Problem {
    fn from(error: Error) -> Self {
        let status = match &error {
            Error::UnknownFlow(_) | Error::UnknownSession(_) => StatusCode::NOT_FOUND,
            Error::Finished(_) | Error::Untimely(_) => StatusCode::CONFLICT,
            Error::Empty(_) | Error::BadContext(_) | Error::BadAct(_) | Error::StaleChoice(_) | Error::IdReused(_) => {
                StatusCode::UNPROCESSABLE_ENTITY
            }
            Error::TooLarge { .. } => StatusCode::PAYLOAD_TOO_LARGE,
            Error::Model(error) if error.kind == ErrorKind::Timeout => StatusCode::GATEWAY_TIMEOUT,
            Error::Model(_) => StatusCode::BAD_GATEWAY,
            Error::Store(StoreError::Conflict) | Error::Aborted => StatusCode::SERVICE_UNAVAILABLE,
            Error::Store(_) | Error::Method { .. } | Error::Template(_) | Error::Stranded { .. } => {
                StatusCode::INTERNAL_SERVER_ERROR
            }
        };
        if status.is_server_error() {
            tracing::error!("{error}");
        }
        Self(status, error.to_string())
    }
}
