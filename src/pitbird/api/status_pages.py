"""Manages status pages. What visitors call is in `status_pages_public`."""

from typing import Annotated

from fastapi import Query, Response, UploadFile

from pitbird.api.calls import Caller
from pitbird.api.resources import IfMatch, resource_routes, with_etag
from pitbird.db.paging import Page, PageRequest
from pitbird.projects.kinds import ResourceView
from pitbird.schema.status_pages import MAX_LOGO_SIZE
from pitbird.statuspages import domains, incidents, subscribers
from pitbird.statuspages.domains import DomainView
from pitbird.statuspages.incidents import IncidentEdit, IncidentFilters, IncidentView, NewIncident, NewUpdate, Wording
from pitbird.statuspages.kind import STATUS_PAGE, StatusPageView, upload_logo
from pitbird.statuspages.subscribers import AddedWebhook, NewWebhook, SubscriberView

router = resource_routes(STATUS_PAGE)


@router.put("/{id}/logo", response_model=StatusPageView)
async def upload_status_page_logo(
    call: Caller, response: Response, id: str, file: UploadFile, if_match: IfMatch = None
) -> ResourceView:
    content = await file.read(MAX_LOGO_SIZE + 1)
    return with_etag(response, await call.write(upload_logo, call.installation.settings, id, content, if_match))


@router.post("/{id}/domain/verify")
async def verify_status_page_domain(call: Caller, id: str) -> DomainView:
    """Looks for the TXT record now. Without it, the answer is 409."""
    return await domains.verify(call.installation, call.scope, id)


@router.get("/{id}/incidents")
async def list_status_incidents(
    call: Caller, id: str, filters: Annotated[IncidentFilters, Query()]
) -> Page[IncidentView]:
    return await call.read(incidents.list_page, id, filters)


@router.post("/{id}/incidents", status_code=201)
async def create_status_incident(call: Caller, id: str, body: NewIncident) -> IncidentView:
    return await call.write(incidents.create, id, body)


@router.get("/{id}/incidents/{incident_id}")
async def get_status_incident(call: Caller, id: str, incident_id: str) -> IncidentView:
    return await call.read(incidents.show, id, incident_id)


@router.patch("/{id}/incidents/{incident_id}")
async def edit_status_incident(call: Caller, id: str, incident_id: str, body: IncidentEdit) -> IncidentView:
    return await call.write(incidents.edit, id, incident_id, body)


@router.delete("/{id}/incidents/{incident_id}", status_code=204)
async def delete_status_incident(call: Caller, id: str, incident_id: str) -> None:
    await call.write(incidents.remove, id, incident_id)


@router.post("/{id}/incidents/{incident_id}/updates", status_code=201)
async def update_status_incident(call: Caller, id: str, incident_id: str, body: NewUpdate) -> IncidentView:
    return await call.write(incidents.add_update, id, incident_id, body)


@router.patch("/{id}/incidents/{incident_id}/updates/{update_id}")
async def reword_status_update(call: Caller, id: str, incident_id: str, update_id: str, body: Wording) -> IncidentView:
    return await call.write(incidents.reword, id, incident_id, update_id, body)


@router.get("/{id}/subscribers")
async def list_subscribers(call: Caller, id: str, wanted: Annotated[PageRequest, Query()]) -> Page[SubscriberView]:
    return await call.read(subscribers.list_page, id, wanted)


@router.post("/{id}/subscribers", status_code=201)
async def add_webhook_subscriber(call: Caller, id: str, body: NewWebhook) -> AddedWebhook:
    return await call.write(subscribers.add_webhook, id, body)


@router.delete("/{id}/subscribers/{subscriber_id}", status_code=204)
async def delete_subscriber(call: Caller, id: str, subscriber_id: str) -> None:
    await call.write(subscribers.remove, id, subscriber_id)
