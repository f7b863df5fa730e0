from django.urls import path

from scans.staff.views import accounts, language, people, second_factor, sign_in, sign_on, waiting

urlpatterns = [
    path("settings/staff/", people.show, name="staff"),
    path("settings/staff/add/", people.add, name="add_person"),
    path("settings/staff/<int:person_id>/", people.edit, name="person"),
    path("settings/staff/<int:person_id>/link/", people.make_link, name="make_link"),
    path("settings/staff/<int:person_id>/second-factor/", people.reset_factor, name="reset_factor"),
    path("settings/staff/<int:person_id>/unlink/", people.unlink, name="unlink"),
    path("settings/waiting/<int:identity_id>/", waiting.show, name="waiting"),
    path("settings/waiting/<int:identity_id>/link/", waiting.link, name="link_waiting"),
    path("settings/waiting/<int:identity_id>/add/", waiting.add, name="add_waiting"),
    path("settings/waiting/<int:identity_id>/dismiss/", waiting.dismiss, name="dismiss_waiting"),
    path("login/", sign_in.SignInView.as_view(), name="login"),
    path("login/code/", sign_in.ask_for_code, name="sign_in_code"),
    path("login/password/", sign_in.ask_for_new_password, name="sign_in_new_password"),
    path("login/second-factor/", sign_in.ask_for_factor, name="sign_in_set_up_factor"),
    path("welcome/<int:person_id>/<token>/", sign_in.use_link, name="sign_in_by_link"),
    path("logout/", sign_on.SignOutView.as_view(), name="logout"),
    path("sign-on/", sign_on.start, name="sign_on"),
    path("sign-on/out/", sign_on.sign_out_at_provider, name="sign_out_at_provider"),
    path("sign-on/callback/", sign_on.come_back, name="sign_on_callback"),
    path("sign-on/link/", sign_on.start_linking, name="start_linking"),
    path("sign-on/confirm/", sign_on.confirm_link, name="confirm_link"),
    path("language/", language.choose, name="language"),
    path("password/", accounts.show, name="password"),
    path("second-factor/", second_factor.set_up, name="second_factor"),
    path("second-factor/remove/", second_factor.remove, name="remove_factor"),
    path("first-run/<token>/", accounts.set_up, name="first_run"),
]
