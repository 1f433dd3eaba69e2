//! MCP servers: a real one, and a shell script that misbehaves.

use std::process::Command;
use std::time::Duration;

use serde_json::json;
use staygo::mcp::Server;
use staygo::model::Completion;
use staygo::session::{CutShort, Outcome};
use staygo::{Flow, step};

use crate::harness::{Chat, call, say};

#[step(ask = "What?")]
struct Ask;

/// Its tools are named for what they do.
const SCRIPT: &str = r#"
answer() { printf '{"jsonrpc":"2.0","id":%s,%s}\n' "$id" "$1"; }
tool() { printf '{"name":"%s","inputSchema":{"type":"object"}}' "$1"; }
while read -r line; do
  id=${line#*\"id\":}; id=${id%%[,\}]*}
  case $line in
    *'"initialize"'*) answer '"result":{"protocolVersion":"2025-06-18","capabilities":{"tools":{}},"serverInfo":{"name":"s","version":"1"}}' ;;
    *tools/list*) answer "\"result\":{\"tools\":[$(tool die),$(tool hang),$(tool fuss),$(tool show.env)]}" ;;
    *'"die"'*) exit ;;
    *'"fuss"'*) answer '"error":{"code":-32602,"message":"Not so"}' ;;
    *'"hang"'*) exec sleep 30 ;;
    *'"show.env"'*) answer "\"result\":{\"content\":[{\"type\":\"text\",\"text\":\"$GIVEN,$CARGO_PKG_NAME\"}]}" ;;
    *'"id"'*) answer '"error":{"code":-32601,"message":"No such method"}' ;;
  esac
done"#;

#[tokio::test]
async fn a_server_that_dies_or_hangs_gives_a_clear_error_and_is_started_again() {
    let mut command = Command::new("sh");
    command.args(["-c", SCRIPT]).env("GIVEN", "given");
    let server = Server::start(command).unwrap();
    let tool = |name| server.tool(name).unwrap();
    let flow = Flow::new("f", Ask).mcp(Ask, tool("die").lookup()).mcp(Ask, tool("show.env").confirm("Show?"));
    let chat = Chat::of(flow.mcp(Ask, tool("hang").lookup().timeout(Duration::from_millis(100)))).await;
    for (name, expected) in [("die", "has stopped"), ("hang", "gave no answer within 100ms")] {
        let error = chat.try_turn("x", [call(name)]).await.unwrap_err();
        assert!(std::error::Error::source(&error).unwrap().to_string().contains(expected), "{error:?}");
        assert_eq!(chat.turn("x", [call("show_env")]).await.reply, "Show?");
        chat.turn("yes", [say(".")]).await;
        assert_eq!(chat.results().await.pop(), Some((Outcome::Told, "given,".into())));
    }

    let chat = Chat::of(Flow::new("f", Ask).mcp(Ask, tool("die")).mcp(Ask, tool("fuss"))).await;
    assert_eq!(chat.turn("x", [call("fuss"), call("die")]).await.cut_short, Some(CutShort::Error));
    assert_eq!(chat.outcomes().await, [Outcome::Stayed, Outcome::Unknown]);
    assert!(server.tool("hung").err().unwrap().to_string().contains("did you mean `hang`"));
    for program in ["true", "no-such-program"] {
        assert!(Server::start(Command::new(program)).err().unwrap().to_string().contains("cannot start"));
    }
}

#[tokio::test]
#[ignore = "needs the path of `mcp-server-time` in STAYGO_MCP_TIME"]
async fn a_real_mcp_server_offers_only_the_tools_that_are_named() {
    let server = Server::start(Command::new(std::env::var("STAYGO_MCP_TIME").unwrap())).unwrap();
    let chat = Chat::of(Flow::new("f", Ask).mcp(Ask, server.tool("convert_time").unwrap())).await;
    let convert = |to| {
        Completion::call("convert_time", json!({ "source_timezone": "UTC", "time": "12:00", "target_timezone": to }))
    };
    let replies = [call("get_current_time"), call("convert_time"), convert("Mars"), convert("Asia/Tokyo"), say(".")];
    chat.turn("x", replies).await;
    assert_eq!(chat.last_request().tools, ["convert_time"]);
    assert_eq!(chat.outcomes().await, [Outcome::Refused, Outcome::Refused, Outcome::Stayed, Outcome::Told]);
    assert!(chat.results().await[3].1.contains("T21:00:00+09:00"));
    assert_eq!(chat.rows("effect:convert_time:settled").await.len(), 2);
}
