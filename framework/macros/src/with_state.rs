//! Ties `with_state` to the target of its `go`.
//!
//! `Next<Self>` cannot carry the target in its type, as the arms of a `match` go to different steps. But where the
//! chain is written in one piece, the target can be read off it. Any other chain is checked when it runs.

use syn::spanned::Spanned;
use syn::visit_mut::{self, VisitMut};
use syn::{Expr, ExprMethodCall, parse_quote_spanned};

pub struct Check;

impl VisitMut for Check {
    fn visit_expr_method_call_mut(&mut self, call: &mut ExprMethodCall) {
        visit_mut::visit_expr_method_call_mut(self, call);
        if call.method == "with_state"
            && let Some(target) = target_of(&call.receiver)
            && let Some(state) = call.args.first_mut()
        {
            *state = parse_quote_spanned!(state.span()=> ::staygo::define::state_of(#target, #state));
        }
    }
}

/// The `Target` of a chain that begins with `go(Target)`.
fn target_of(chain: &Expr) -> Option<&Expr> {
    match chain {
        Expr::MethodCall(call) => target_of(&call.receiver),
        Expr::Call(call) if matches!(&*call.func, Expr::Path(function) if function.path.is_ident("go") || function.path.is_ident("call")) => {
            call.args.first().filter(|target| matches!(target, Expr::Path(_)))
        }
        _ => None,
    }
}
