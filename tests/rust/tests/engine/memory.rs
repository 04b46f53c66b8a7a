use a2a_bindings::{Agent, Limits, ListTasksRequest, Message, Outcome};

use crate::{connect, send};

#[tokio::test]
async fn contexts_list_the_tasks_that_eviction_leaves_them() {
    let limits = Limits {
        max_memory_tasks: 6,
        ..Limits::default()
    };
    let builder = Agent::builder("test")
        .limits(limits)
        .anonymous_listing(true);
    let client = connect(builder.handler(async |message, _| match &*message.text() {
        "ask" => Outcome::ask("What?"),
        _ => Outcome::done(),
    }))
    .await;

    let mut sent = Vec::new();
    for index in 0..30 {
        // The waiting tasks stay, so that others leave from the middle of a context.
        let text = if matches!(index, 0 | 7) {
            "ask"
        } else {
            "done"
        };
        let context = ["a", "b", "a", "c", "a"][index % 5];
        sent.push(send(&client, Message::user(text).with_context_id(context)).await);
        // The first listing finds a store that has already evicted some.
        if index < 9 {
            continue;
        }

        for context in ["a", "b", "c"] {
            let mut kept = Vec::new();
            for task in sent
                .iter()
                .filter(|it| it.context_id.as_deref() == Some(context))
            {
                kept.extend(client.get_task(&task.id).await.map(|task| task.id));
            }
            let request = ListTasksRequest::default().with_context_id(context);
            let listed = client.list_tasks(request).await.unwrap().tasks;
            let mut listed = Vec::from_iter(listed.into_iter().map(|task| task.id));
            listed.sort();
            kept.sort();
            assert_eq!(listed, kept);
        }
    }
    let all = client
        .list_tasks(ListTasksRequest::default())
        .await
        .unwrap();
    assert_eq!(all.total_size, 6);
}
