use std::collections::HashSet;

use a2a_types::*;
use serde_json::json;

#[test]
fn terminal_states_are_final() {
    for &state in TaskState::ALL {
        assert_eq!(
            TaskState::ALL.iter().any(|&next| state.may_become(next)),
            !state.is_terminal()
        );
        assert!(!(state.is_terminal() && state.is_interrupted()));
        assert_eq!(state.as_str().parse(), Ok(state));
    }
    assert!(TaskState::Rejected.is_terminal() && TaskState::AuthRequired.is_interrupted());
}

#[test]
fn operations_have_known_types_and_routes_of_their_own() {
    let mut routes = HashSet::new();
    for operation in OPERATIONS {
        assert!(ModelType::named(operation.request).is_some());
        assert!(ModelType::named(operation.response).is_some());
        assert!(
            operation
                .routes
                .iter()
                .all(|route| routes.insert((route.method, route.path)))
        );
    }
}

#[test]
fn each_capability_is_declared_by_its_own_field() {
    for capability in OPERATIONS
        .iter()
        .filter_map(|operation| operation.capability)
    {
        for declared in [true, false] {
            let card = AgentCapabilities::from_value(json!({ capability.field(): declared }));
            assert_eq!(capability.is_declared(&card.unwrap()), declared);
        }
        assert!(!capability.is_declared(&AgentCapabilities::default()));
    }
}

#[test]
fn only_transport_errors_lie_outside_the_reserved_codes() {
    for kind in ErrorKind::ALL {
        assert_eq!(
            (-32768..=-32000).contains(&kind.code()),
            !kind.is_transport()
        );
    }
}
