from django.urls import include, path

from scans.review.views import cheque, desk, pull_list, rows, together, unresolved

of_a_batch = [
    path("pull-list/", pull_list.show, name="pull_list"),
    path("sheet/", together.accept_sure, name="bulk_accept"),
    path("leave-the-rest/", together.leave_the_rest, name="leave_the_rest"),
    path("undo/", together.undo, name="undo_together"),
    path("reopen-unresolved/", unresolved.reopen, name="reopen_unresolved"),
]
of_a_cheque = [
    path("", cheque.show, name="entry"),
    path("raw/", cheque.show_raw, name="raw"),
    path("reopen/", cheque.reopen, name="reopen"),
    path("send-back/", cheque.send_back, name="send_back"),
    path("release/", cheque.release, name="release"),
    path("correct/", rows.correct, name="correct"),
    path("doubt/", together.doubt, name="doubt"),
    path("give-up/", unresolved.give_up, name="give_up"),
    path("put-back/", unresolved.put_back, name="put_back"),
]
urlpatterns = [
    path("review/", desk.work, name="review"),
    path("review/skip/", desk.skip, name="skip"),
    path("review/undo/", desk.undo, name="undo"),
    path("review/typed/", desk.check_typed, name="check_typed"),
    path("review/paper/", desk.switch_paper, name="paper"),
    path("batches/<int:pk>/", include(of_a_batch)),
    path("batches/<int:pk>/entries/<int:position>/", include(of_a_cheque)),
]
