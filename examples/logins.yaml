# Many logins behind one identity provider. docs/logins.md walks through it.
name: logins

defaults:
  every: 1h                 # A code is used once, so 30 logins take 15 minutes.
  notify: [it]

notifications:
  it:
    slack: ${SLACK_WEBHOOK_URL}

variables:
  SSO_USER: {value: monitoring@corp.example, secret: false}
  SSO_PASSWORD: {}
  SSO_SEED: {}

shared_steps:
  sso:
    - fill: {label: Username, value: "${SSO_USER}"}
    - fill: {label: Password, value: "${SSO_PASSWORD}"}
    - click: {role: button, name: Sign in}
    - totp: {label: Code, secret: "${SSO_SEED}"}
    - click: {role: button, name: Verify}

x-login: &login
  kind: login
  origins: [https://sso.corp.example]
  steps: [{use: sso}]
  outcomes: [{role: button, name: Sign out}]

x-app: &app
  depends_on: [provider, portal]

monitors:
  # Notices an outage within a minute, and costs no code.
  provider:
    http: https://sso.corp.example/health
    every: 30s
  # The provider's own page. It speaks for all the apps when the sign-in changes or breaks.
  portal:
    flow: {<<: *login, url: "https://portal.corp.example/"}
    depends_on: [provider]
    every: 10m

  wiki: {<<: *app, flow: {<<: *login, url: "https://wiki.corp.example/"}}
  chat: {<<: *app, flow: {<<: *login, url: "https://chat.corp.example/"}}
  crm: {<<: *app, flow: {<<: *login, url: "https://crm.corp.example/", outcomes: [{role: heading, name: Welcome}]}}
