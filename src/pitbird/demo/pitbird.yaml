# Written by `pitbird demo serve`. A real manifest would take its secrets from the environment: value: "${PASSWORD}".
version: 1
name: demo

variables:
  DEMO_EMAIL: {value: $email}
  DEMO_PASSWORD: {secret: true, value: $password}
  DEMO_TOTP: {secret: true, value: $totp_secret}

monitors:
  home:
    http: $url/login
    expect:
      body: {contains: Ledgerleaf}

  login:
    every: 10m
    flow:
      url: $url/login
      kind: login
      steps:
        - fill: {label: Email, value: "${DEMO_EMAIL}"}
        - fill: {label: Password, value: "${DEMO_PASSWORD}"}
        - click: {role: button, name: Sign In}
        - optional:
            - totp: {label: Code, secret: "${DEMO_TOTP}"}
            - click: {role: button, name: Verify}
      outcomes:
        - {role: heading, name: Dashboard}
