-- What release 1.0.0 left in its database when it was killed. Never edit it: users have the like.
CREATE TABLE a2a_format (version BIGINT NOT NULL);
CREATE TABLE a2a_replicas (
    id TEXT PRIMARY KEY,
    expires_at BIGINT
);
CREATE TABLE a2a_tasks (
    id TEXT PRIMARY KEY,
    agent TEXT NOT NULL,
    owner TEXT NOT NULL,
    context_id TEXT NOT NULL,
    state TEXT NOT NULL,
    updated_at BIGINT NOT NULL,
    version BIGINT NOT NULL,
    replica TEXT,
    finished BOOLEAN NOT NULL,
    listed BOOLEAN NOT NULL,
    status TEXT NOT NULL
);
CREATE INDEX a2a_tasks_by_owner ON a2a_tasks (owner, updated_at, id);
CREATE INDEX a2a_tasks_by_context ON a2a_tasks (owner, context_id, updated_at, id);
CREATE INDEX a2a_tasks_running ON a2a_tasks (agent, replica) WHERE replica IS NOT NULL;
CREATE INDEX a2a_tasks_finished ON a2a_tasks (agent, updated_at) WHERE finished;
CREATE TABLE a2a_entries (
    task_id TEXT NOT NULL REFERENCES a2a_tasks (id) ON DELETE CASCADE,
    position BIGINT NOT NULL,
    size BIGINT NOT NULL,
    kind TEXT NOT NULL,
    resend_key TEXT,
    body TEXT NOT NULL,
    PRIMARY KEY (task_id, position)
);
CREATE UNIQUE INDEX a2a_entries_by_resend_key ON a2a_entries (resend_key)
    WHERE resend_key IS NOT NULL;
CREATE TABLE a2a_webhooks (
    task_id TEXT NOT NULL REFERENCES a2a_tasks (id) ON DELETE CASCADE,
    id TEXT NOT NULL,
    agent TEXT NOT NULL,
    ordinal BIGINT NOT NULL,
    position BIGINT NOT NULL,
    replica TEXT,
    done BOOLEAN NOT NULL,
    protocol_version TEXT NOT NULL,
    config TEXT NOT NULL,
    PRIMARY KEY (task_id, id),
    UNIQUE (task_id, ordinal)
);
CREATE INDEX a2a_webhooks_pending ON a2a_webhooks (agent, task_id) WHERE NOT done;
INSERT INTO a2a_format VALUES ('1');
INSERT INTO a2a_tasks VALUES ('01a2d5d1-a313-7767-b1cd-24a1fc024b99', 'scripted', 'a19ef8fbdde4db57e9cddfac09574af0', 'kept', 'TASK_STATE_COMPLETED', '1798883615509798', '755', NULL, '1', '1', '{"state":"TASK_STATE_COMPLETED","timestamp":"2027-01-02T09:53:35.509Z"}');
INSERT INTO a2a_tasks VALUES ('01a2d5d1-a318-71ed-b601-dfadf7c8290a', 'scripted', 'a19ef8fbdde4db57e9cddfac09574af0', 'kept', 'TASK_STATE_COMPLETED', '1798883615513814', '316', NULL, '1', '1', '{"state":"TASK_STATE_COMPLETED","timestamp":"2027-01-02T09:53:35.513Z"}');
INSERT INTO a2a_tasks VALUES ('01a2d5d1-a31e-75c1-815d-221099fa40ee', 'scripted', 'a19ef8fbdde4db57e9cddfac09574af0', '01a2d5d1-a31e-7866-ab2a-46cb1da1c904', 'TASK_STATE_FAILED', '1798883615524197', '485', NULL, '1', '1', '{"state":"TASK_STATE_FAILED","message":{"messageId":"01a2d5d1-a324-7126-b665-ea541d5a610d","contextId":"01a2d5d1-a31e-7866-ab2a-46cb1da1c904","taskId":"01a2d5d1-a31e-75c1-815d-221099fa40ee","role":"ROLE_AGENT","parts":[{"text":"The agent failed."}]},"timestamp":"2027-01-02T09:53:35.524Z"}');
INSERT INTO a2a_tasks VALUES ('01a2d5d1-a326-7ee1-80ac-64f008e2cc15', 'scripted', 'a19ef8fbdde4db57e9cddfac09574af0', '01a2d5d1-a326-7c37-ac06-f92a0576d6e1', 'TASK_STATE_COMPLETED', '1798883615528116', '445', NULL, '1', '0', '{"state":"TASK_STATE_COMPLETED","message":{"messageId":"01a2d5d1-a328-766a-a6ef-a87d48838e50","contextId":"01a2d5d1-a326-7c37-ac06-f92a0576d6e1","role":"ROLE_AGENT","parts":[{"text":"A reply, and no task."}]},"timestamp":"2027-01-02T09:53:35.528Z"}');
INSERT INTO a2a_tasks VALUES ('01a2d5d1-a32b-7d74-a40c-3eb1a456c633', 'scripted', 'a19ef8fbdde4db57e9cddfac09574af0', '01a2d5d1-a32b-7a40-9639-6c0e3d37f4a3', 'TASK_STATE_INPUT_REQUIRED', '1798883615534245', '688', NULL, '0', '1', '{"state":"TASK_STATE_INPUT_REQUIRED","message":{"messageId":"01a2d5d1-a32e-713f-adea-10af93e52aee","contextId":"01a2d5d1-a32b-7a40-9639-6c0e3d37f4a3","taskId":"01a2d5d1-a32b-7d74-a40c-3eb1a456c633","role":"ROLE_AGENT","parts":[{"text":"What next?"}]},"timestamp":"2027-01-02T09:53:35.534Z"}');
INSERT INTO a2a_tasks VALUES ('01a2d5d1-a331-72f1-91db-61a7ac5229d4', 'scripted', 'a19ef8fbdde4db57e9cddfac09574af0', '01a2d5d1-a331-7599-a556-cf6c754d2cc9', 'TASK_STATE_COMPLETED', '1798883615542389', '502', NULL, '1', '1', '{"state":"TASK_STATE_COMPLETED","timestamp":"2027-01-02T09:53:35.542Z"}');
INSERT INTO a2a_tasks VALUES ('01a2d5d1-a33a-759e-a95d-fe2972e4ac14', 'scripted', 'a19ef8fbdde4db57e9cddfac09574af0', '01a2d5d1-a33a-71a4-990d-e468b43d7ae1', 'TASK_STATE_WORKING', '1798883615546402', '204', '01a2d5d1-a27d-72fc-af41-f8b246d53a5b', '0', '1', '{"state":"TASK_STATE_WORKING","timestamp":"2027-01-02T09:53:35.546Z"}');
INSERT INTO a2a_entries VALUES ('01a2d5d1-a313-7767-b1cd-24a1fc024b99', '0', '404', 'message', '980c7177b481837a75bb84f17869089e', '{"messageId":"resent","contextId":"kept","role":"ROLE_USER","parts":[{"data":{"b":1e-7,"a":[1.0,1e+21,0.1,-3,null,true],"10":"é \"''\\","9":{},"🙂":1,"￮":2}},{"raw":"+/+/","filename":"a.bin","mediaType":"application/octet-stream"},{"url":"https://files.example/a"},{"data":null}],"metadata":{"z":1,"a":{"y":2.5,"b":[]}},"referenceTaskIds":["other"],"taskId":"01a2d5d1-a313-7767-b1cd-24a1fc024b99"}');
INSERT INTO a2a_entries VALUES ('01a2d5d1-a313-7767-b1cd-24a1fc024b99', '404', '280', 'artifact', NULL, '{"artifactId":"01a2d5d1-a315-7c88-b529-39eb0d069f8f","parts":[{"data":{"b":1e-7,"a":[1.0,1e+21,0.1,-3,null,true],"10":"é \"''\\","9":{},"🙂":1,"￮":2}},{"raw":"+/+/","filename":"a.bin","mediaType":"application/octet-stream"},{"url":"https://files.example/a"},{"data":null}]}');
INSERT INTO a2a_entries VALUES ('01a2d5d1-a313-7767-b1cd-24a1fc024b99', '684', '71', 'status', NULL, '{"state":"TASK_STATE_COMPLETED","timestamp":"2027-01-02T09:53:35.509Z"}');
INSERT INTO a2a_entries VALUES ('01a2d5d1-a318-71ed-b601-dfadf7c8290a', '0', '165', 'message', 'd959ba034446b46f7ab8d227423e5557', '{"messageId":"fb0b61be-7893-4d67-add4-d6331ef6e6b8","contextId":"kept","role":"ROLE_USER","parts":[{"text":"hello"}],"taskId":"01a2d5d1-a318-71ed-b601-dfadf7c8290a"}');
INSERT INTO a2a_entries VALUES ('01a2d5d1-a318-71ed-b601-dfadf7c8290a', '165', '80', 'artifact', NULL, '{"artifactId":"01a2d5d1-a319-74a8-9f66-14d6051757e6","parts":[{"text":"hello"}]}');
INSERT INTO a2a_entries VALUES ('01a2d5d1-a318-71ed-b601-dfadf7c8290a', '245', '71', 'status', NULL, '{"state":"TASK_STATE_COMPLETED","timestamp":"2027-01-02T09:53:35.513Z"}');
INSERT INTO a2a_entries VALUES ('01a2d5d1-a31e-75c1-815d-221099fa40ee', '0', '196', 'message', 'e7f7b936239dd4d247983d84061d41d4', '{"messageId":"2cf05559-3699-4d91-b0e0-a9b52220cc0b","role":"ROLE_USER","parts":[{"text":"fail"}],"taskId":"01a2d5d1-a31e-75c1-815d-221099fa40ee","contextId":"01a2d5d1-a31e-7866-ab2a-46cb1da1c904"}');
INSERT INTO a2a_entries VALUES ('01a2d5d1-a31e-75c1-815d-221099fa40ee', '196', '289', 'status', NULL, '{"state":"TASK_STATE_FAILED","message":{"messageId":"01a2d5d1-a324-7126-b665-ea541d5a610d","contextId":"01a2d5d1-a31e-7866-ab2a-46cb1da1c904","taskId":"01a2d5d1-a31e-75c1-815d-221099fa40ee","role":"ROLE_AGENT","parts":[{"text":"The agent failed."}]},"timestamp":"2027-01-02T09:53:35.524Z"}');
INSERT INTO a2a_entries VALUES ('01a2d5d1-a326-7ee1-80ac-64f008e2cc15', '0', '197', 'message', '0011459c2e2aab30b3a26bb919fdde67', '{"messageId":"bdea15d3-0d1b-4047-a602-1158ac7b17c4","role":"ROLE_USER","parts":[{"text":"reply"}],"taskId":"01a2d5d1-a326-7ee1-80ac-64f008e2cc15","contextId":"01a2d5d1-a326-7c37-ac06-f92a0576d6e1"}');
INSERT INTO a2a_entries VALUES ('01a2d5d1-a326-7ee1-80ac-64f008e2cc15', '197', '248', 'status', NULL, '{"state":"TASK_STATE_COMPLETED","message":{"messageId":"01a2d5d1-a328-766a-a6ef-a87d48838e50","contextId":"01a2d5d1-a326-7c37-ac06-f92a0576d6e1","role":"ROLE_AGENT","parts":[{"text":"A reply, and no task."}]},"timestamp":"2027-01-02T09:53:35.528Z"}');
INSERT INTO a2a_entries VALUES ('01a2d5d1-a32b-7d74-a40c-3eb1a456c633', '0', '195', 'message', 'a206c4ab5bccda2459463ee69a333510', '{"messageId":"4fc769c0-5aef-4e93-b771-4c2ee9c4b3bc","role":"ROLE_USER","parts":[{"text":"ask"}],"taskId":"01a2d5d1-a32b-7d74-a40c-3eb1a456c633","contextId":"01a2d5d1-a32b-7a40-9639-6c0e3d37f4a3"}');
INSERT INTO a2a_entries VALUES ('01a2d5d1-a32b-7d74-a40c-3eb1a456c633', '195', '203', 'message', NULL, '{"messageId":"01a2d5d1-a32e-713f-adea-10af93e52aee","contextId":"01a2d5d1-a32b-7a40-9639-6c0e3d37f4a3","taskId":"01a2d5d1-a32b-7d74-a40c-3eb1a456c633","role":"ROLE_AGENT","parts":[{"text":"What next?"}]}');
INSERT INTO a2a_entries VALUES ('01a2d5d1-a32b-7d74-a40c-3eb1a456c633', '398', '290', 'status', NULL, '{"state":"TASK_STATE_INPUT_REQUIRED","message":{"messageId":"01a2d5d1-a32e-713f-adea-10af93e52aee","contextId":"01a2d5d1-a32b-7a40-9639-6c0e3d37f4a3","taskId":"01a2d5d1-a32b-7d74-a40c-3eb1a456c633","role":"ROLE_AGENT","parts":[{"text":"What next?"}]},"timestamp":"2027-01-02T09:53:35.534Z"}');
INSERT INTO a2a_entries VALUES ('01a2d5d1-a331-72f1-91db-61a7ac5229d4', '0', '200', 'message', '334f31ddf5a78a7291fab3418c2c2f76', '{"messageId":"8149cdfc-5432-4acc-8f9f-305aafec70dc","role":"ROLE_USER","parts":[{"text":"chunks 3"}],"taskId":"01a2d5d1-a331-72f1-91db-61a7ac5229d4","contextId":"01a2d5d1-a331-7599-a556-cf6c754d2cc9"}');
INSERT INTO a2a_entries VALUES ('01a2d5d1-a331-72f1-91db-61a7ac5229d4', '200', '77', 'first_chunk', NULL, '{"artifactId":"01a2d5d1-a336-788f-9f2e-f12ad9493218","parts":[{"text":"0 "}]}');
INSERT INTO a2a_entries VALUES ('01a2d5d1-a331-72f1-91db-61a7ac5229d4', '277', '77', 'chunk', NULL, '{"artifactId":"01a2d5d1-a336-788f-9f2e-f12ad9493218","parts":[{"text":"1 "}]}');
INSERT INTO a2a_entries VALUES ('01a2d5d1-a331-72f1-91db-61a7ac5229d4', '354', '77', 'last_chunk', NULL, '{"artifactId":"01a2d5d1-a336-788f-9f2e-f12ad9493218","parts":[{"text":"2 "}]}');
INSERT INTO a2a_entries VALUES ('01a2d5d1-a331-72f1-91db-61a7ac5229d4', '431', '71', 'status', NULL, '{"state":"TASK_STATE_COMPLETED","timestamp":"2027-01-02T09:53:35.542Z"}');
INSERT INTO a2a_entries VALUES ('01a2d5d1-a33a-759e-a95d-fe2972e4ac14', '0', '204', 'message', 'd2288e4916fe50bf909d1e4285fb8132', '{"messageId":"6c7c1570-e810-4575-a1be-c10a3ecf29ec","role":"ROLE_USER","parts":[{"text":"sleep 600000"}],"taskId":"01a2d5d1-a33a-759e-a95d-fe2972e4ac14","contextId":"01a2d5d1-a33a-71a4-990d-e468b43d7ae1"}');
INSERT INTO a2a_webhooks VALUES ('01a2d5d1-a331-72f1-91db-61a7ac5229d4', '01a2d5d1-a331-72f1-91db-61a7ac5229d4', 'scripted', '1', '200', '01a2d5d1-a27d-72fc-af41-f8b246d53a5b', '0', '1.0', '{"tenant":"acme","id":"01a2d5d1-a331-72f1-91db-61a7ac5229d4","taskId":"01a2d5d1-a331-72f1-91db-61a7ac5229d4","url":"WEBHOOK_URL","token":"hook-token"}');
