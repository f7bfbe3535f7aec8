<?xml version="1.0" encoding="utf-8"?>
<feed xmlns="http://www.w3.org/2005/Atom">
  <id>{{ snapshot.identity }}</id>
  <title>{{ page.name }}</title>
  <author><name>{{ page.name }}</name></author>
  <link rel="alternate" type="text/html" href="{{ page.url }}"/>
  <link rel="self" type="application/atom+xml" href="{{ page.url }}/feed.atom"/>
  <updated>{{ iso_time(page.incidents | map(attribute="changed_at") | max | default(page.updated_at)) }}</updated>
  {% for incident, update in posts %}
  <entry>
    <id>urn:pitbird:{{ update.id }}</id>
    <title>{{ update.status | capitalize }}: {{ incident.title }}</title>
    <link rel="alternate" type="text/html" href="{{ page.url }}#{{ incident.id }}"/>
    <updated>{{ iso_time(update.at) }}</updated>
    {% for name in incident.components %}
    <category term="{{ name }}"/>
    {% endfor %}
    <content type="text">{{ update.message }}</content>
  </entry>
  {% endfor %}
</feed>
